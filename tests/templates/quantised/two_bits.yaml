name: two_bits
sizes: {N: 9, B: any}
inputs:
  W: u8[N, 8 * B]
  scale: f32[N, B]
  x: f32[32 * B]
outputs:
  y: f32[N]
compute: y[n] = sum(((W[n, k // 4] >> 2 * (k % 4)) & 3) * scale[n, k // 32] * x[k] for k)
tune:
  shapes: [{B: 39}]
