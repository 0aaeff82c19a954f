# The sum of the table's rows for each bag of tokens. Bag b has those from offset[b] up to
# offset[b + 1], which is excluded. With `mean` or `max` in place of `sum`, it pools in that way.
name: embedding_bag
sizes:
  B: any
  T: any
  V: any
  D: any
inputs:
  offset: i32[B + 1]
  token: i32[T]
  table: f32[V, D]
outputs:
  Y: f32[B, D]
compute: |
  Y[b, d] = sum(table[token[t], d] for t in offset[b]..offset[b + 1])
tune:
  shapes:
    - {B: 4096, T: 131072, V: 262144, D: 64}
