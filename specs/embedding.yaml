# An embedding look-up. The caller promises that each token is a row of the table; with a boundary
# word on the table, such as pad(0), any token is safe.
name: embedding
sizes:
  T: any
  V: any
  D: any
inputs:
  token: i32[T]
  table: f32[V, D]
outputs:
  Y: f32[T, D]
compute: |
  Y[t, d] = table[token[t], d]
tune:
  shapes:
    - {T: 16384, V: 262144, D: 64}
