# Sums down the columns.
name: columns
sizes: {M: any, N: any}
inputs:
  X: f32[M + 2, N]
outputs:
  Y: f32[M + 2, N]
compute: |
  Y[m, n] = cumsum(X[m, n] for m) for m in 2..M + 2
tune:
  shapes:
    - {M: 37, N: 67}
