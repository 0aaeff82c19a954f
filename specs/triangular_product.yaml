# A lower triangular matrix times another, as BLAS's trmm.
# Whatever lies above L's diagonal, a NaN too, takes no part.
name: triangular_product
sizes:
  N: any
  M: any
inputs:
  L: f32[N, N]
  B: f32[N, M]
outputs:
  C: f32[N, M]
compute: C[i, j] = sum(L[i, k] * B[k, j] for k in 0..i + 1)
tune:
  shapes:
    - {N: 1024, M: 512}
