# Teams that share a row, and rows on both sides of the length that is cut into pieces.
# parameters: size=32 team=2 cut=16
name: cut
inputs:
  row: i32[6]
  col: i32[660]
  val: f32[660]
  x: f32[7]
outputs:
  y: f32[5]
compute: |
  y[i] = sum(val[p] * x[col[p]] for p in row[i]..row[i + 1])
