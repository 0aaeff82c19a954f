# DGEMV('N') of `copt-gen --blas`, which copies vectors whose increment is not 1.
name: blas_dgemv_n
sizes: {M: any, N: any, lda: any}
inputs:
  alpha: f64
  A: f64[M, N] strides(1, lda)
  x: f64[N]
  beta: f64
outputs:
  y: f64[M]
compute: y[m] = alpha * sum(A[m, n] * x[n] for n) + where(beta == 0, 0, beta * y[m])
