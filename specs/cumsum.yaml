# Running sums along each row.
# `cumsum` keeps its index, so n stands on the left as well as after `for`.
name: cumsum
sizes:
  M: any
  N: any
inputs:
  X: f32[M, N]
outputs:
  Y: f32[M, N]
compute: |
  Y[m, n] = cumsum(X[m, n] for n)
tune:
  shapes:
    - {M: 4096, N: 1024}
