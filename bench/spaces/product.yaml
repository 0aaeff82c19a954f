name: product
inputs:
  A: f32[120, 200]
  B: f32[200, 168]
outputs:
  C: f32[120, 168]
compute: |
  C[m, n] = sum(A[m, k] * B[k, n] for k)
