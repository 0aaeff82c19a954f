# Weights that are read as they lie, with padding that must not reach the sums over columns.
name: packed_bytes
sizes: {M: any, N: any, K: any}
inputs:
  X: i8[M, K]
  W: i8[N, K] packed
  x_zero: i8[M]
outputs:
  Y: i32[M, N]
compute: |
  Y[m, n] = sum((X[m, k] + x_zero[m]) * (W[n, k] - 3) for k)
tune:
  shapes:
    - {M: 19, N: 51, K: 133}
    - {M: 3, N: 64, K: 128}
