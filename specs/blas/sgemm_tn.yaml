# SGEMM('T', 'N') of `copt-gen --blas`. With beta = 0, a NaN in C must not reach the result.
name: blas_sgemm_tn
sizes: {M: any, N: any, K: any, lda: any, ldb: any, ldc: any}
inputs:
  alpha: f32
  A: f32[M, K] strides(lda, 1)
  B: f32[K, N] strides(1, ldb)
  beta: f32
outputs:
  C: f32[N, M] strides(ldc, 1)
compute: C[n, m] = alpha * sum(B[k, n] * A[m, k] for k) + where(beta == 0, 0, beta * C[n, m])
