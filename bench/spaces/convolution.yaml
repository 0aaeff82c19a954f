name: convolution
inputs:
  X: f32[16, 28, 28] pad(0)
  W: f32[24, 16, 3, 3]
outputs:
  Y: f32[24, 28, 28]
compute: |
  Y[k, p, q] = sum(X[c, p + r - 1, q + s - 1] * W[k, c, r, s] for c, r, s)
