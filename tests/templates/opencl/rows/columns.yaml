# Compensated sums down long columns, added to what the output holds.
# parameters: size=32 team=4 layout=across width=1 unroll=2 split=8 finish=apart
name: columns
sizes: {M: any, N: any}
inputs:
  X: f32[M, N]
outputs:
  totals: f32[N]
compute: |
  totals[n] = totals[n] + sum(X[m, n] for m)
numerics:
  accumulate: compensated
tune:
  shapes:
    - {M: 701, N: 7}
