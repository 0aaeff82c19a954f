# A 3 x 3 convolution in G groups: each filter sees only the C channels of its own group.
name: grouped_conv
sizes:
  G: 8
  C: 16
  H: any
  W: any
inputs:
  X: f32[G * C, H, W] pad(0)
  F: f32[G * C, C, 3, 3]
outputs:
  Y: f32[G * C, H, W]
compute: Y[k, p, q] = sum(X[k // C * C + c, p + r - 1, q + s - 1] * F[k, c, r, s] for c, r, s)
tune:
  shapes:
    - {H: 56, W: 56}
