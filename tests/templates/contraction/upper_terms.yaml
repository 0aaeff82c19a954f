# The last row has no terms.
name: upper_terms
sizes:
  N: any
  M: any
inputs:
  U: f64[N, N]
  B: f64[N, M]
outputs:
  C: f64[N, M]
compute: |
  C[i, j] = sum(U[i, k] * B[k, j] for k in i + 1..N) + B[i, j]
tune:
  shapes:
    - {N: 150, M: 29}
