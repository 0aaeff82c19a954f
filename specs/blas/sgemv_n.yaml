# SGEMV('N') of `copt-gen --blas`, which copies vectors whose increment is not 1.
name: blas_sgemv_n
sizes: {M: any, N: any, lda: any}
inputs:
  alpha: f32
  A: f32[M, N] strides(1, lda)
  x: f32[N]
  beta: f32
outputs:
  y: f32[M]
compute: y[m] = alpha * sum(A[m, n] * x[n] for n) + where(beta == 0, 0, beta * y[m])
