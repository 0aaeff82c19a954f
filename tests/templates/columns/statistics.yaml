# Every kind of total, over columns that end inside a vector.
name: statistics
sizes: {M: any, N: any}
inputs:
  X: f32[M, N]
outputs:
  spread: f32[N]
  place: i64[N]
  signed: bool[N]
compute: |
  spread[n] = var(X[m, n] for m)
  place[n] = argmin(X[m, n] for m in 1..M)
  signed[n] = any(X[m, n] < -0.99 for m)
tune:
  shapes:
    - {M: 131, N: 67}
