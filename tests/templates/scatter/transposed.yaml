# A CSR matrix's transpose times a vector.
name: transposed
sizes: {M: any, N: any, NNZ: any}
inputs:
  row: i32[M + 1]
  col: i32[NNZ]
  val: f32[NNZ]
  x: f32[M]
outputs:
  y: f32[N]
compute: |
  y[j] = sum(val[p] * x[i] for i in 0..M, p in row[i]..row[i + 1] if col[p] == j)
numerics:
  deterministic: true
tune:
  shapes:
    - {M: 3001, N: 211, NNZ: 40009}
