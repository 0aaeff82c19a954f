# One new token's attention over a cache, with G heads to each set of keys and values.
# copt sees from `h // G` that those heads can share one pass over the cache.
name: grouped_attention
sizes:
  H: 32
  G: 4
  T: any
  D: 128
inputs:
  q: f32[H, D]
  K: f32[H // G, T, D]
  V: f32[H // G, T, D]
outputs:
  o: f32[H, D]
compute: |
  score[h, j] = sum(q[h, d] * K[h // G, j, d] for d) / sqrt(D)
  e[h, j] = exp(score[h, j] - max(score[h, u] for u))
  o[h, d] = sum(e[h, j] * V[h // G, j, d] for j) / sum(e[h, j] for j)
tune:
  shapes:
    - {T: 2048}
