# Softmax of each row: reduce, map, reduce, map.
# Taking off the row's maximum keeps `exp` from overflowing. All four statements keep the index m,
# so a row can pass through them all while it is in the cache.
name: softmax
sizes:
  M: any
  N: any
inputs:
  X: f32[M, N]
outputs:
  Y: f32[M, N]
compute: |
  top[m] = max(X[m, n] for n)
  e[m, n] = exp(X[m, n] - top[m])
  total[m] = sum(e[m, n] for n)
  Y[m, n] = e[m, n] / total[m]
tune:
  shapes:
    - {M: 4096, N: 1024}
