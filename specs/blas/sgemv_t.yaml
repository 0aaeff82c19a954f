# SGEMV('T') of `copt-gen --blas`, which copies vectors whose increment is not 1.
name: blas_sgemv_t
sizes: {M: any, N: any, lda: any}
inputs:
  alpha: f32
  A: f32[M, N] strides(1, lda)
  x: f32[M]
  beta: f32
outputs:
  y: f32[N]
compute: y[n] = alpha * sum(A[m, n] * x[m] for m) + where(beta == 0, 0, beta * y[n])
