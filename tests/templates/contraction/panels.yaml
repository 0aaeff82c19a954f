# The layout of a packed operand, written out, from a start that no vector is aligned to.
name: panels
sizes: {M: any, N: any, K: any}
inputs:
  X: f32[M, K]
  W: i8[(N + 15) // 16, (K + 3) // 4, 16, 4]
outputs:
  Y: f32[M, N]
compute: Y[m, n] = sum(X[m, k] * W[n // 16, k // 4, n % 16, k % 4] for k) for n in 3..N
tune:
  shapes: [{M: 7, N: 70, K: 21}]
