# The place of the largest value in each row.
# As in NumPy, the first NaN wins, or else the first of equal values; an empty row gives -1. The
# result is converted to the output's type.
name: argmax
sizes:
  M: any
  N: any
inputs:
  X: f32[M, N]
outputs:
  place: i32[M]
compute: |
  place[m] = argmax(X[m, n] for n)
tune:
  shapes:
    - {M: 4096, N: 4096}
