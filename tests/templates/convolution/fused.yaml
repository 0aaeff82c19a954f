# Stride 2 with channels last, work on both operands, and a bias, a residual and a ReLU after.
name: fused
sizes: {N: any, C: any, H: any, W: any, K: any, P: (H + 1) // 2, Q: (W + 1) // 2}
inputs:
  X: f32[N, H, W, C] pad(3)
  F: f32[3, 5, C, K]
  scale: f32[K]
  bias: f32[K]
outputs:
  Y: f32[N, P, Q, K]
compute: |
  Y[n, p, q, k] = max(0, Y[n, p, q, k] + bias[k] + sum(
      abs(X[n, 2 * p + r - 1, 2 * q + s - 2, c]) * (F[r, s, c, k] + scale[k]) for r, s, c))
tune:
  shapes:
    - {N: 1, C: 3, H: 13, W: 37, K: 24}
    - {N: 2, C: 21, H: 9, W: 8, K: 19}
