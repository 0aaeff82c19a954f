# The length of each row of a matrix.
name: norms
sizes: {M: 64, N: 100}
inputs:
  X: f32[M, N]
outputs:
  length: f32[M]
compute: length[m] = sqrt(sum(X[m, n] ** 2 for n))
