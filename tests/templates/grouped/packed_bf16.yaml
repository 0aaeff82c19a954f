# Packed bf16 weights, widened as they are read.
name: packed_bf16
sizes: {M: any, N: any, K: any}
inputs:
  X: bf16[M, K]
  W: bf16[K, N] packed
outputs:
  Y: f32[M, N]
compute: |
  Y[m, n] = sum(X[m, k] * W[k, n] for k)
tune:
  shapes:
    - {M: 19, N: 51, K: 77}
