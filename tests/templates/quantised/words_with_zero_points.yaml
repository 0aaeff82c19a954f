# parameters: products=integers
name: words_with_zero_points
sizes: {H: 2, N: 7, K: 1152}
inputs:
  W: i32[H, N, K // 8]
  zero: i8[H, N, K // 128]
  scale: f16[H, N, K // 128]
  x: f32[H, K]
outputs:
  y: f32[H, N]
compute: |
  w[h, n, k] = ((W[h, n, k // 8] >> 4 * (k % 8)) & 15) - zero[h, n, k // 128] for k in 0..K
  y[h, n] = y[h, n] + sum(w[h, n, k] * scale[h, n, k // 128] * x[h, k] for k)
