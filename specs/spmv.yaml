# A sparse matrix in CSR form times a vector. Rows may be empty, and their columns unsorted or
# repeated. To tune on a matrix of your own, which also gives the sizes, replace `tune` with
#   tune:
#     data: {row: A.mtx, col: A.mtx, val: A.mtx}
name: spmv
sizes:
  M: any
  N: any
  NNZ: any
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
    - {M: 65536, N: 65536, NNZ: 1048576}
