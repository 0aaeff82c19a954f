name: words_with_minima
sizes: {N: 11, K: 304}
inputs:
  W: u32[N, K // 8]
  scale: f32[N, K // 16]
  least: f32[N, K // 16]
  x: f32[K]
outputs:
  y: f32[N]
compute: y[n] = sum((((W[n, k >> 3] >> 4 * (k & 7)) & 15) * scale[n, k // 16] + least[n, k // 16]) * x[k] for k)
