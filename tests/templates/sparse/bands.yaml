# Rows that form bands and runs of columns, in f32 and in place.
# parameters: method=masked unroll=8 blend=0 runs=1 bands=1 blocks=1 vectors=1 prefetch=0 lead=1024 grain=32768
name: bands
sizes: {M: 59, NNZ: 387}
inputs:
  row: i32[M + 1]
  col: i32[NNZ]
  val: f32[NNZ]
  x: f32[M]
outputs:
  y: f32[M]
compute: |
  y[i] = y[i] + sum(val[p] * x[col[p]] for p in row[i]..row[i + 1])
tune:
  data: {row: patterns.mtx, col: patterns.mtx}
