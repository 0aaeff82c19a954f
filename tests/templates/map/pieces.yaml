# Arrays joined end to end, so that no point has all its reads in range.
name: pieces
sizes: {M: any, A: any, B: any}
inputs:
  X: i16[M, A]
  Z: i16[M, B]
outputs:
  Y: i16[M, A + B]
compute: Y[i, j] = where(j < A, X[i, j], Z[i, j - A])
tune:
  shapes:
    - {M: 3, A: 45, B: 70}
