# BLAS's form: in place, with scalars, leading dimensions, and gaps that must keep their bytes.
name: gemm
sizes: {M: any, N: any, K: any, lda: any, ldc: any}
inputs:
  alpha: f32
  beta: f32
  A: f32[M, K] strides(1, lda)
  B: f32[K, N] colmajor
outputs:
  C: f32[M, N] strides(1, ldc)
compute: C[m, n] = alpha * sum(A[m, k] * B[k, n] for k) + beta * C[m, n]
