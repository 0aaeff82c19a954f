# A 2-D convolution of C planes into K, with zero padding.
# A size may be an expression of earlier ones, as the output's P and Q are. Stride and padding are
# plain arithmetic in the subscripts; for dilation, multiply r and s. Other layers need no new spec:
# `--set R=7 --set S=7 --set STRIDE=2 --set PAD=3`.
name: conv2d_nchw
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
  X: f32[N, C, H, W] pad(0)
  filters: f32[K, C, R, S]
outputs:
  Y: f32[N, K, P, Q]
compute: |
  Y[n, k, p, q] = sum(X[n, c, STRIDE * p + r - PAD, STRIDE * q + s - PAD] * filters[k, c, r, s]
                      for c, r, s)
tune:
  shapes:
    - {N: 1, C: 64, H: 56, W: 56, K: 64}
