# The image is no function of the window's sum alone: it is weighed by its place and by its tap.
name: tied
sizes: {C: any, H: any, W: any, K: any}
inputs:
  X: f32[H + 1, W + 1, C] clamp
  F: f32[K, 3, 3, C]
outputs:
  Y: f32[H, W, K]
compute: |
  Y[p, q, k] = sum((X[p + r - 1, q + s - 1, c] - X[p, q + s, c] + s) * F[k, r, s, c] for r, s, c)
tune:
  shapes:
    - {C: 4, H: 6, W: 21, K: 16}
