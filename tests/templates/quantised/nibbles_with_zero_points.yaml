name: nibbles_with_zero_points
sizes: {M: any, N: any, K: any}
inputs:
  W: u8[N, (K + 1) // 2]
  zero: u8[N, (K + 63) // 64]
  scale: f16[(K + 63) // 64, N]
  X: f32[M, K]
  bias: f32[N]
outputs:
  Y: f32[M, N]
compute: |
  w[n, k] = where(k % 2 == 0, W[n, k // 2] & 15, W[n, k // 2] >> 4) - zero[n, k // 64] for k in 0..K
  Y[m, n] = sum(X[m, k] * w[n, k] * scale[k // 64, n] for k) + bias[n]
tune:
  shapes: [{M: 3, N: 13, K: 4171}]
