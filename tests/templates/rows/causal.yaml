# Each row has a range of its own, and the rest of the output is left.
name: causal
sizes: {M: any}
inputs:
  X: f64[M, M]
outputs:
  Y: f64[M, M]
compute: |
  top[m] = max(X[m, n] for n in 0..m + 1)
  total[m] = sum(exp(X[m, n] - top[m]) for n in 0..m + 1)
  Y[m, n] = exp(X[m, n] - top[m]) / total[m] for n in 0..m + 1
numerics: {accumulate: compensated}
tune:
  shapes:
    - {M: 37}
