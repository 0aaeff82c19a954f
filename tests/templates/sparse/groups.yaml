# Bands and blocks of rows with two reductions, one of which updates its output.
# parameters: method=masked unroll=4 blend=0 runs=0 bands=1 blocks=1 vectors=1 prefetch=0 lead=0 grain=32768
name: groups
sizes: {M: 80, N: 50, NNZ: 413}
inputs:
  row: i32[M + 1]
  col: i32[NNZ]
  val: f32[NNZ]
  x: f32[N]
outputs:
  y: f32[M]
  top: f32[M]
compute: |
  y[i] = y[i] + sum(val[p] * x[col[p]] for p in row[i]..row[i + 1])
  top[i] = max(x[col[p]] for p in row[i]..row[i + 1])
tune:
  data: {row: groups.mtx, col: groups.mtx}
