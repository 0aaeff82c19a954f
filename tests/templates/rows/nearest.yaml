# A reduction within a reduction, both with lanes of their own.
name: nearest
sizes: {N: any, K: any, D: any}
inputs:
  X: f32[N, D]
  C: f32[K, D]
outputs:
  label: i32[N]
compute: |
  label[n] = argmin(max(abs(X[n, d] - C[k, d]) for d) for k)
tune:
  shapes:
    - {N: 9, K: 13, D: 67}
