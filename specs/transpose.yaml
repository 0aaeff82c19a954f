# A matrix transpose.
# A change of layout is a formula with no arithmetic: the subscripts say where each element goes.
name: transpose
sizes:
  M: any
  N: any
inputs:
  X: f32[M, N]
outputs:
  Y: f32[N, M]
compute: |
  Y[n, m] = X[m, n]
tune:
  shapes:
    - {M: 4096, N: 4096}
