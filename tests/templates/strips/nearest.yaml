# The nearest of many points by a product in integers, with two outputs.
name: nearest
sizes: {M: any, N: any, D: any}
inputs:
  X: i8[M, D]
  C: u8[N, D]
  norm: i32[N]
outputs:
  best: i64[M]
  gap: i32[M]
compute: |
  far[m, n] = norm[n] - 2 * sum(X[m, d] * C[n, d] for d)
  best[m] = argmin(far[m, n] for n)
  gap[m] = max(far[m, n] for n) - min(far[m, n] for n)
tune:
  shapes:
    - {M: 53, N: 77, D: 70}
