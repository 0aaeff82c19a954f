# The logarithm of the sum of exponentials of each row.
# Written plainly, it overflows f32 at an input of 89. This form, with the row's maximum taken off
# and put back, does not.
name: log_sum_exp
sizes:
  M: any
  N: any
inputs:
  X: f32[M, N]
outputs:
  y: f32[M]
compute: |
  top[m] = max(X[m, n] for n)
  y[m] = top[m] + log(sum(exp(X[m, n] - top[m]) for n))
tune:
  shapes:
    - {M: 4096, N: 1024}
