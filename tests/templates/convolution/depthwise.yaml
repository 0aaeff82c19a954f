# Each plane has a filter of its own, and lines too short to have much of an interior.
name: depthwise
sizes: {N: any, C: any, H: any, W: any}
inputs:
  X: f32[N, C, H, W] pad(0)
  F: f32[C, 3, 5]
outputs:
  Y: f32[N, C, H, W]
compute: |
  Y[n, c, p, q] = sum(X[n, c, p + r - 1, q + s - 2] * F[c, r, s] for r, s)
tune:
  shapes:
    - {N: 2, C: 5, H: 14, W: 14}
