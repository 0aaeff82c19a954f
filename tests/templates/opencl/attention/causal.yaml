# Two heads share the keys and values, and each query sees only some of them.
# parameters: rows=2 columns=4 down=4 across=4 steps=4 slices=2
name: causal
sizes: {I: any, J: any}
inputs:
  Q: f32[2, I, 12]
  K: f32[J, 12]
  V: f32[J, 10]
outputs:
  Y: f32[2, I, 10]
compute: |
  score[h, i, j] = where(j <= 9 * i, sum(Q[h, i, d] * K[j, d] for d), -inf)
  top[h, i] = max(score[h, i, j] for j)
  weight[h, i, j] = exp(score[h, i, j] - top[h, i])
  Y[h, i, d] = sum(weight[h, i, j] * V[j, d] for j) / sum(weight[h, i, j] for j)
tune:
  shapes:
    - {I: 9, J: 70}
