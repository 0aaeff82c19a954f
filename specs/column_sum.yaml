# The sum of each column of a row-major matrix.
# An index on the left is kept and one after `for` is reduced, whichever of them is contiguous. The
# formula gives no order of loops: copt reads the matrix along its rows.
name: column_sum
sizes:
  M: any
  N: any
inputs:
  X: f32[M, N]
outputs:
  totals: f32[N]
compute: |
  totals[n] = sum(X[m, n] for m)
tune:
  shapes:
    - {M: 4096, N: 4096}
