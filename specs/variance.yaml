# The variance of each row.
# `var` divides by the count. Prefer it to a mean of squares less the squared mean, which loses
# every digit when the mean is large beside the spread.
name: variance
sizes:
  M: any
  N: any
inputs:
  X: f32[M, N]
outputs:
  spread: f32[M]
compute: |
  spread[m] = var(X[m, n] for n)
tune:
  shapes:
    - {M: 4096, N: 4096}
