name: sparse_solve
sizes: {N: 21, Z: 90, B: 11}
inputs:
  row: i32[N + 1]
  col: i32[Z]
  val: f32[Z]
outputs:
  x: f32[N, B]
compute: |
  x[i, b] = (x[i, b] - sum(val[p] * x[col[p], b] for p in row[i]..row[i + 1]
                           if col[p] < i)) / 2 for i in 0..N forward
