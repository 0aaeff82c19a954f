name: bytes
sizes: {M: any, N: any, K: any}
inputs:
  W: i8[N, K]
  scale: f32[N, (K + 63) // 64]
  X: f32[M, K]
outputs:
  Y: f32[M, N]
compute: Y[m, n] = max(sum(W[n, k] * scale[n, k // 64] * X[m, k] for k), 0)
tune:
  shapes: [{M: 1, N: 21, K: 603}]
