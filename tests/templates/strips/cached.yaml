# A few queries against the filled part of a long cache, with heads inside tokens.
name: cached
sizes: {H: any, I: any, T: any, D: any}
inputs:
  Q: f32[I, H, D]
  K: f32[T + 5, H, D]
  V: f32[T + 5, H, D]
outputs:
  Y: f32[I, H, D]
compute: |
  score[h, i, j] = sum(Q[i, h, d] * K[j, h, d] for d) * rsqrt(D) for j in 0..T
  top[h, i] = max(score[h, i, j] for j)
  weight[h, i, j] = exp(score[h, i, j] - top[h, i])
  total[h, i] = sum(weight[h, i, j] for j)
  Y[i, h, d] = sum(weight[h, i, j] / total[h, i] * V[j, h, d] for j in 0..T)
tune:
  shapes:
    - {H: 3, I: 3, T: 1100, D: 24}
