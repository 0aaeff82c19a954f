# Vectors along a further index; the variance reads each key's mean.
name: clusters
sizes: {N: any, K: any, D: any}
inputs:
  X: f32[N, D]
  label: i32[N]
outputs:
  V: f32[K, D]
compute: |
  V[c, d] = var(X[i, d] for i if label[i] == c)
tune:
  shapes:
    - {N: 4001, K: 11, D: 19}
