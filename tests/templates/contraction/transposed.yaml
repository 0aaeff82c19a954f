# Both operands stored the other way round, at fixed sizes that no tile divides.
name: transposed
inputs:
  A: f64[301, 37]
  B: f64[53, 301]
outputs:
  C: f64[37, 53]
compute: C[m, n] = sum(A[k, m] * B[n, k] for k)
