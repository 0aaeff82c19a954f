# Teams that share a row.
# parameters: size=32 team=4 cut=0
name: teams
sizes: {M: any, N: any, NNZ: any}
inputs:
  row: i32[M + 1]
  col: i32[NNZ]
  val: f32[NNZ]
  x: f32[N]
outputs:
  y: f32[M]
compute: |
  y[i] = sum(val[p] * x[col[p]] for p in row[i]..row[i + 1])
tune:
  shapes:
    - {M: 37, N: 19, NNZ: 401}
