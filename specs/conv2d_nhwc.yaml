# The convolution of conv2d_nchw.yaml, with the channels of a pixel side by side.
# Only the order of the subscripts differs. copt sees from it which index is contiguous in each
# array, and lays out its loops to suit.
name: conv2d_nhwc
sizes:
  N: any
  C: any
  H: any
  W: any
  K: any
  R: 3
  S: 3
  STRIDE: 1
  PAD: 1
  P: (H + 2 * PAD - R) // STRIDE + 1
  Q: (W + 2 * PAD - S) // STRIDE + 1
inputs:
  X: f32[N, H, W, C] pad(0)
  filters: f32[R, S, C, K]
outputs:
  Y: f32[N, P, Q, K]
compute: |
  Y[n, p, q, k] = sum(X[n, STRIDE * p + r - PAD, STRIDE * q + s - PAD, c] * filters[r, s, c, k]
                      for r, s, c)
tune:
  shapes:
    - {N: 1, C: 64, H: 56, W: 56, K: 64}
