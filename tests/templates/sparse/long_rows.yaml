# So few rows that each is cut among the threads.
name: long_rows
sizes: {M: any, N: any, NNZ: any}
inputs:
  row: i32[M + 1]
  col: i32[NNZ]
  val: f32[NNZ]
  x: f32[N]
outputs:
  y: f32[M]
  top: f32[M]
compute: |
  y[i] = mean(val[p] * x[col[p]] for p in row[i]..row[i + 1])
  top[i] = max(val[p] for p in row[i]..row[i + 1])
tune:
  shapes:
    - {M: 2, N: 50, NNZ: 150001}
