# Softmax down the middle dimension.
name: softmax
sizes: {B: any, M: any, N: any}
inputs:
  X: f32[B, M, N]
outputs:
  Y: f32[B, M, N]
compute: |
  top[b, n] = max(X[b, m, n] for m)
  e[b, m, n] = exp(X[b, m, n] - top[b, n])
  Y[b, m, n] = e[b, m, n] / sum(e[b, k, n] for k)
tune:
  shapes:
    - {B: 2, M: 35, N: 67}
