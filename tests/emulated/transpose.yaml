name: transpose
sizes: {M: any, N: any}
inputs:
  X: f32[M, N]
outputs:
  Y: f32[N, M]
compute: |
  Y[n, m] = X[m, n]
