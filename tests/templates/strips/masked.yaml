# Causal attention with a bias, where several heads share each key and value.
name: masked
sizes: {G: any, R: any, T: any, D: any}
inputs:
  Q: f32[G, R, T, D]
  K: f32[G, T, D]
  V: f32[G, T, D]
  bias: f32[R, T, T]
outputs:
  Y: f32[G, R, T, D]
compute: |
  score[g, r, i, j] = where(j <= i, sum(Q[g, r, i, d] * K[g, j, d] for d) + bias[r, i, j], -inf)
  top[g, r, i] = max(score[g, r, i, j] for j)
  weight[g, r, i, j] = exp(score[g, r, i, j] - top[g, r, i])
  total[g, r, i] = sum(weight[g, r, i, j] for j)
  Y[g, r, i, d] = sum(weight[g, r, i, j] * V[g, j, d] for j) / total[g, r, i]
tune:
  shapes:
    - {G: 2, R: 2, T: 83, D: 20}
