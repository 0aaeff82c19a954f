# DGEMM('T', 'T') of `copt-gen --blas`. With beta = 0, a NaN in C must not reach the result.
name: blas_dgemm_tt
sizes: {M: any, N: any, K: any, lda: any, ldb: any, ldc: any}
inputs:
  alpha: f64
  A: f64[M, K] strides(lda, 1)
  B: f64[K, N] strides(ldb, 1)
  beta: f64
outputs:
  C: f64[N, M] strides(ldc, 1)
compute: C[n, m] = alpha * sum(B[k, n] * A[m, k] for k) + where(beta == 0, 0, beta * C[n, m])
