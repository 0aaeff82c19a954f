name: product_nt
sizes: {M: any, N: any, K: any}
inputs:
  A: f32[M, K]
  B: f32[K, N] colmajor
outputs:
  C: f32[M, N]
compute: C[m, n] = sum(A[m, k] * B[k, n] for k)
