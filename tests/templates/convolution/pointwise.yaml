# A 1 x 1 filter with a stride, from one layout into the other, summed in f64.
name: pointwise
sizes: {N: any, C: any, P: any, Q: any, K: any}
inputs:
  X: f32[N, C, 2 * P, 2 * Q]
  F: f32[K, C]
outputs:
  Y: f32[N, P, Q, K]
compute: |
  Y[n, p, q, k] = sum(X[n, c, 2 * p + 1, 2 * q + 1] * F[k, c] for c)
numerics: {accumulate: f64}
tune:
  shapes:
    - {N: 2, C: 70, P: 5, Q: 9, K: 11}
