name: running_sum
sizes: {M: any, N: any}
inputs:
  X: f32[M, N]
outputs:
  Y: f32[M, N]
compute: |
  Y[m, n] = cumsum(X[m, n] for n)
