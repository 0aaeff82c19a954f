# Scaled dot-product attention over H heads, T tokens and D features.
# Two products with a softmax between them, written as in a textbook. The scores are a temporary, so
# their T x T elements need never be in memory at once. Sizes are values too, as in `rsqrt(D)`.
name: attention
sizes:
  H: any
  T: any
  D: 64
inputs:
  Q: f32[H, T, D]
  K: f32[H, T, D]
  V: f32[H, T, D]
outputs:
  Y: f32[H, T, D]
compute: |
  score[h, i, j] = sum(Q[h, i, d] * K[h, j, d] for d) * rsqrt(D)
  top[h, i] = max(score[h, i, j] for j)
  weight[h, i, j] = exp(score[h, i, j] - top[h, i])
  total[h, i] = sum(weight[h, i, j] for j)
  Y[h, i, d] = sum(weight[h, i, j] * V[h, j, d] for j) / total[h, i]
tune:
  shapes:
    - {H: 12, T: 512}
