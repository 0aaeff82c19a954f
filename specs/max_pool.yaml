# Max pooling over R x S windows.
# No array has the window's extents, so r and s are given ranges, with the end excluded. The padding
# is `-inf`: a 0 would win at the border wherever all the values are negative.
name: max_pool
sizes:
  N: any
  C: any
  H: any
  W: any
  R: 3
  S: 3
  STRIDE: 2
  PAD: 1
  P: (H + 2 * PAD - R) // STRIDE + 1
  Q: (W + 2 * PAD - S) // STRIDE + 1
inputs:
  X: f32[N, H, W, C] pad(-inf)
outputs:
  Y: f32[N, P, Q, C]
compute: |
  Y[n, p, q, c] = max(X[n, STRIDE * p + r - PAD, STRIDE * q + s - PAD, c]
                      for r in 0..R, s in 0..S)
tune:
  shapes:
    - {N: 8, C: 64, H: 112, W: 112}
