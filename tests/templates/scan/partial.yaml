# The results start after the terms do.
name: partial
sizes: {M: any, N: any}
inputs:
  X: i32[M, N + 5]
outputs:
  Y: i32[M, N + 5]
compute: |
  Y[m, n] = cumsum(X[m, n] for n) for n in 5..N + 5
tune:
  shapes:
    - {M: 3, N: 1157}
