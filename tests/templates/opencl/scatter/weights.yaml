# Float sums by atomics on the results.
# parameters: method=global size=32 depth=4
name: weights
sizes: {N: any, K: any}
inputs:
  key: i32[N]
  X: f32[N, 3]
outputs:
  Y: f32[K, 3]
compute: |
  Y[c, d] = sum(X[i, d] for i if key[i] == c)
tune:
  shapes:
    - {N: 301, K: 13}
