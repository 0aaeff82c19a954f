# parameters: size=32 team=4 width=8 unroll=1 split=0
name: nibbles
sizes:
  N: any
  B: any
  K: 32 * B
inputs:
  W: u8[N, K // 2]
  scale: f32[N, B]
  x: f32[K]
outputs:
  y: f32[N]
compute: |
  w[n, k] = ((W[n, k // 2] >> 4 * (k % 2)) & 15) - 8 for k in 0..K
  y[n] = sum(w[n, k] * scale[n, k // 32] * x[k] for k)
tune:
  shapes: [{N: 5, B: 3}]
