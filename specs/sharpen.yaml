# A five-point stencil on an image whose three colours are interleaved.
name: sharpen
sizes:
  H: any
  W: any
inputs:
  X: f32[H, W, 3] clamp
outputs:
  Y: f32[H, W, 3]
compute: |
  Y[h, w, c] = 5 * X[h, w, c] - (X[h - 1, w, c] + X[h + 1, w, c] + X[h, w - 1, c] + X[h, w + 1, c])
tune:
  shapes:
    - {H: 720, W: 1280}
