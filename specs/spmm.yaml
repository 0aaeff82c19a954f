# A sparse matrix in CSR form times a dense one, as in a graph convolution.
name: spmm
sizes:
  M: any
  N: any
  NNZ: any
  D: any
inputs:
  row: i32[M + 1]
  col: i32[NNZ]
  val: f32[NNZ]
  X: f32[N, D]
outputs:
  Y: f32[M, D]
compute: |
  Y[i, d] = sum(val[p] * X[col[p], d] for p in row[i]..row[i + 1])
tune:
  shapes:
    - {M: 16384, N: 16384, NNZ: 262144, D: 32}
