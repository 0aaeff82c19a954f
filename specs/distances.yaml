# The Euclidean distance between every point of one set and every point of another.
# It has the loops of a matrix product with another body. Subtracting first keeps the digits that
# the usual detour through |a|^2 + |b|^2 - 2 a.b loses for points that are close.
name: distances
sizes:
  M: any
  N: any
  D: any
inputs:
  A: f32[M, D]
  B: f32[N, D]
outputs:
  distance: f32[M, N]
compute: |
  distance[i, j] = sqrt(sum((A[i, d] - B[j, d]) ** 2 for d))
tune:
  shapes:
    - {M: 1024, N: 1024, D: 64}
