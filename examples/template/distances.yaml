# City-block distances from each row of A to each column of B.
name: distances
sizes: {M: 250, N: 250, K: 64}
inputs:
  A: f32[M, K]
  B: f32[K, N]
outputs:
  D: f32[M, N]
compute: D[m, n] = sum(abs(A[m, k] - B[k, n]) for k)
