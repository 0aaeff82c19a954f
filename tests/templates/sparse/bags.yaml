# Bags that pass over a padding token, with a ragged tile of columns.
name: bags
sizes: {B: any, T: any, V: any, D: any}
inputs:
  offset: i64[B + 1]
  token: i32[T]
  table: f32[V, D]
outputs:
  Y: f32[B, D]
compute: |
  Y[b, d] = sum(table[token[t], d] for t in offset[b]..offset[b + 1] if token[t] != 0)
tune:
  shapes:
    - {B: 3, T: 9001, V: 19, D: 43}
