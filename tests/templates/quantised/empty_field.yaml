# A mask that leaves no bits: the weights span no range at all.
name: empty_field
sizes: {N: 5, K: 288}
inputs:
  W: u8[N, K // 2]
  scale: f32[N, K // 32]
  x: f32[K]
outputs:
  y: f32[N]
compute: y[n] = sum(((((W[n, k // 2] >> 4 * (k % 2)) & 15) >> 4) + 1) * scale[n, k // 32] * x[k] for k)
