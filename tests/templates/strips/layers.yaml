# Two layers with a norm between them, added into a column-major output.
name: layers
sizes: {M: any, K: any, N: any, P: any}
inputs:
  X: f64[M, K]
  A: f64[K, N]
  B: f64[P, N]
outputs:
  Y: f64[M, P] colmajor
compute: |
  h[n, m] = sum(X[m, k] * A[k, n] for k)
  scale[m] = rsqrt(mean(h[n, m] ** 2 for n) + 0.001)
  Y[m, p] = Y[m, p] + sum(max(h[n, m] * scale[m], 0) * B[p, n] for n)
tune:
  shapes:
    - {M: 31, K: 70, N: 150, P: 13}
