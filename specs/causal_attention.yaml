# Attention in which a token sees only itself and those before it.
# Ranges say so, and halve the work. A mask, `where(j <= i, score, -inf)`, would skip scores too, but
# would still multiply every value by its weight of 0, since that value might be infinite.
name: causal_attention
sizes:
  H: 12
  T: any
  D: 64
inputs:
  Q: f32[H, T, D]
  K: f32[H, T, D]
  V: f32[H, T, D]
outputs:
  O: f32[H, T, D]
compute: |
  score[h, i, j] = sum(Q[h, i, d] * K[h, j, d] for d) / sqrt(D) for j in 0..i + 1
  top[h, i] = max(score[h, i, j] for j in 0..i + 1)
  e[h, i, j] = exp(score[h, i, j] - top[h, i]) for j in 0..i + 1
  total[h, i] = sum(e[h, i, j] for j in 0..i + 1)
  O[h, i, d] = sum(e[h, i, j] * V[h, j, d] for j in 0..i + 1) / total[h, i]
tune:
  shapes:
    - {T: 512}
