# Four heads share their keys and values, and become the rows of a product.
name: shared_heads
sizes:
  T: any
inputs:
  q: f32[8, 24]
  K: f32[2, T, 24]
  V: f32[2, T, 24]
outputs:
  o: f32[8, 24]
compute: |
  s[h, j] = sum(q[h, d] * K[h // 4, j, d] for d)
  m[h] = max(s[h, j] for j)
  o[h, d] = sum(exp(s[h, j] - m[h]) * V[h // 4, j, d] for j)
tune:
  shapes:
    - {T: 70}
