# The min-plus product, one step of all-pairs shortest paths.
# It is a matrix product with `min` for the sum and `+` for the product, which no BLAS offers.
name: min_plus
sizes:
  M: any
  N: any
  K: any
inputs:
  A: f32[M, K]
  B: f32[K, N]
outputs:
  C: f32[M, N]
compute: |
  C[m, n] = min(A[m, k] + B[k, n] for k)
tune:
  shapes:
    - {M: 512, N: 512, K: 512}
