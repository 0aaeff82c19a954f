# One dimension with no padding, so a read past the last window would leave the array.
name: valid
sizes: {C: any, Q: any, K: any, S: any}
inputs:
  X: f32[2 * Q + 3 * S, C]
  F: f32[K, C, S]
outputs:
  Y: f32[Q, K]
compute: |
  Y[q, k] = sum(X[2 * q + 3 * s + 4, c] * F[k, c, s] for c, s)
tune:
  shapes:
    - {C: 6, Q: 131, K: 18, S: 40}
    - {C: 1, Q: 2, K: 3, S: 4}
