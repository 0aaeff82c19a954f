name: min_plus
inputs:
  A: f64[60, 128]
  B: f64[100, 128]
outputs:
  C: f64[60, 100]
compute: |
  C[m, n] = min(A[m, k] + B[n, k] for k)
