# A depthwise convolution: each channel has a filter of its own.
# The channel c stands on the left and in both operands, so it is kept and not summed. A grouped
# convolution lies between this and a full one: give every array an index for the group.
name: depthwise
sizes:
  N: any
  C: any
  H: any
  W: any
  R: 3
  S: 3
  STRIDE: 1
  PAD: 1
  P: (H + 2 * PAD - R) // STRIDE + 1
  Q: (W + 2 * PAD - S) // STRIDE + 1
inputs:
  X: f32[N, H, W, C] pad(0)
  filters: f32[R, S, C]
outputs:
  Y: f32[N, P, Q, C]
compute: |
  Y[n, p, q, c] = sum(X[n, STRIDE * p + r - PAD, STRIDE * q + s - PAD, c] * filters[r, s, c]
                      for r, s)
tune:
  shapes:
    - {N: 1, C: 128, H: 56, W: 56}
