# A matrix-vector product with 4-bit weights: two in a byte, the low half first, offset by 8, with
# a scale for each block of 32. A temporary names the unpacked weight; copt never stores it.
name: matvec_q4
sizes:
  N: any
  B: any       # blocks in a row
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
  shapes:
    - {N: 32768, B: 128}
