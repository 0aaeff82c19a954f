# A batch of products with a transposed operand and an epilogue that reads the output.
# parameters: split=2 rows=3 columns=4 down=2 across=4 steps=4 slices=4
name: fused
sizes: {B: any, M: any, N: any, K: any}
inputs:
  X: f32[B, M, K]
  W: f32[N, K]
  bias: f32[N]
outputs:
  Y: f32[B, M, N]
compute: |
  Y[b, m, n] = max(sum(X[b, m, k] * W[n, k] for k) + bias[n], Y[b, m, n])
tune:
  shapes:
    - {B: 2, M: 9, N: 20, K: 44}
