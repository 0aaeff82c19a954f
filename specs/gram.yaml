# A matrix times its own transpose, as BLAS's syrk.
# The range of j follows i, so only the lower triangle is computed and written.
name: gram
sizes:
  N: any
  K: any
inputs:
  A: f32[N, K]
outputs:
  C: f32[N, N]
compute: C[i, j] = sum(A[i, k] * A[j, k] for k) for j in 0..i + 1
tune:
  shapes:
    - {N: 1024, K: 512}
