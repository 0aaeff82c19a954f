# A body that is no product, with a scalar in it.
name: manhattan
sizes: {N: any}
inputs:
  least: f64
  A: f64[23, 41]
  B: f64[N, 41]
outputs:
  D: f64[23, N]
compute: D[i, j] = sum(max(abs(A[i, d] - B[j, d]), least) for d)
