name: softmax
sizes: {M: any, N: any}
inputs:
  X: f32[M, N]
outputs:
  Y: f32[M, N]
compute: |
  top[m] = max(X[m, n] for n)
  e[m, n] = exp(X[m, n] - top[m])
  Y[m, n] = e[m, n] / sum(e[m, j] for j)
