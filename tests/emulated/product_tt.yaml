name: product_tt
sizes: {M: any, N: any, K: any}
inputs:
  A: f64[M, K] colmajor
  B: f64[K, N] colmajor
outputs:
  C: f64[M, N]
compute: C[m, n] = sum(A[m, k] * B[k, n] for k)
