# One row, so that the products can be taken in integers, with a tail of every kind.
# parameters: products=integers
name: nibbles
sizes: {N: any, K: any}
inputs:
  W: u8[N, (K + 1) // 2]
  scale: f32[N, (K + 31) // 32]
  x: f32[K]
outputs:
  y: f32[N]
compute: |
  w[n, k] = ((W[n, k // 2] >> 4 * (k % 2)) & 15) - 8 for k in 0..K
  y[n] = sum(w[n, k] * scale[n, k // 32] * x[k] for k)
tune:
  shapes: [{N: 259, K: 1235}]
