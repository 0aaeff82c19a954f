# Products that meet only within a batch, so that there are no strips.
name: whole
sizes: {B: any, M: any, N: any, K: any}
inputs:
  X: f32[B, M, K]
  W: f32[B, K, N]
  Z: f32[B, K, M]
outputs:
  Y: f32[B, K, N]
compute: |
  h[b, m, n] = sum(X[b, m, k] * W[b, k, n] for k)
  top[b] = max(h[b, m, n] for m, n)
  Y[b, k, n] = sum(Z[b, k, m] * (h[b, m, n] - top[b]) for m)
numerics:
  accumulate: f64
tune:
  shapes:
    - {B: 3, M: 17, N: 35, K: 9}
