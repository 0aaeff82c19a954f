name: products
inputs:
  A: f32[3, 67]
  B: f32[67, 19]
  u: u8[64]
  v: i8[64]
outputs:
  C: f32[3, 19]
  mixed: i32
  square: i32
compute: |
  C[m, n] = sum(A[m, k] * B[k, n] for k)
  mixed = sum(u[i] * v[i] for i)
  square = sum(v[i] * v[i] for i)
