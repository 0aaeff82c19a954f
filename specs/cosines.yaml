# The cosine of a query with each row. The dot product and the row's norm share one pass.
name: cosines
sizes:
  N: any
  D: 384
inputs:
  X: f32[N, D]
  query: f32[D]
outputs:
  y: f32[N]
compute: |
  length = sum(query[d] ** 2 for d)
  y[n] = sum(X[n, d] * query[d] for d) / sqrt(sum(X[n, d] ** 2 for d) * length)
tune:
  shapes:
    - {N: 40000}
