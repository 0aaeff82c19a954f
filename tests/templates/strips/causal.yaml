# Both products are triangles.
name: causal
sizes:
  T: any
inputs:
  Q: f32[2, T, 20]
  K: f32[2, T, 20]
  V: f32[2, T, 20]
outputs:
  O: f32[2, T, 20]
compute: |
  e[h, i, j] = exp(sum(Q[h, i, d] * K[h, j, d] for d) / 4) for j in 0..i + 1
  z[h, i] = max(e[h, i, j] for j in 0..i + 1)
  O[h, i, d] = sum(e[h, i, j] * V[h, j, d] for j in 0..i + 1) / z[h, i]
tune:
  shapes:
    - {T: 140}
