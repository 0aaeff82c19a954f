# Rows on both sides of the length that is cut into pieces.
# parameters: size=32 team=1 cut=1
name: cut
sizes: {M: 5, N: 7, NNZ: 330}
inputs:
  row: i32[M + 1]
  col: i32[NNZ]
  val: f32[NNZ]
  X: f32[N, 3]
outputs:
  Y: f32[M, 3]
compute: |
  Y[i, d] = sum(val[p] * X[col[p], d] for p in row[i]..row[i + 1])
