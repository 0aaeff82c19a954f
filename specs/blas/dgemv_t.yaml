# DGEMV('T') of `copt-gen --blas`, which copies vectors whose increment is not 1.
name: blas_dgemv_t
sizes: {M: any, N: any, lda: any}
inputs:
  alpha: f64
  A: f64[M, N] strides(1, lda)
  x: f64[M]
  beta: f64
outputs:
  y: f64[N]
compute: y[n] = alpha * sum(A[m, n] * x[m] for m) + where(beta == 0, 0, beta * y[n])
