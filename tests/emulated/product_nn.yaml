name: product_nn
sizes: {M: any, N: any, K: any}
inputs:
  A: f32[M, K]
  B: f32[K, N]
outputs:
  C: f32[M, N]
compute: C[m, n] = sum(A[m, k] * B[k, n] for k)
