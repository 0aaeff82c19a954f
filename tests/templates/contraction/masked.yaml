# Most tiles lie outside the band.
name: masked
sizes:
  M: any
  N: any
inputs:
  A: f32[M, 24]
  B: f32[N, 24]
outputs:
  C: f32[M, N]
compute: |
  C[i, j] = where(j <= i and j > i - 20, sum(A[i, k] * B[j, k] for k), -inf)
tune:
  shapes:
    - {M: 90, N: 101}
