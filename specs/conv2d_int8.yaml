# The convolution of conv2d_nhwc.yaml on bytes, with exact i32 sums, a bias, and a scale for each
# filter. Storing to u8 saturates, which is also the ReLU.
name: conv2d_int8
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
  X: u8[N, H, W, C] pad(0)
  filters: i8[R, S, C, K]
  scale: f32[K]
  bias: f32[K]
outputs:
  Y: u8[N, P, Q, K]
compute: |
  total[n, p, q, k] = sum(X[n, STRIDE * p + r - PAD, STRIDE * q + s - PAD, c] * filters[r, s, c, k]
                          for r, s, c) for p in 0..P, q in 0..Q
  Y[n, p, q, k] = round(total[n, p, q, k] * scale[k] + bias[k])
tune:
  shapes:
    - {N: 1, C: 64, H: 56, W: 56, K: 64}
  data:
    scale: uniform(0.0001, 0.001)
