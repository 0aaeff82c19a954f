# A batch, and two indices in each role that no reshaping merges.
name: tensor
inputs:
  A: f32[2, 7, 5, 3, 19]
  B: f32[2, 19, 4, 5, 21]
outputs:
  C: f32[2, 3, 4, 7, 21]
compute: C[b, i, p, j, q] = sum(A[b, j, k, i, l] * B[b, l, p, k, q] for k, l)
