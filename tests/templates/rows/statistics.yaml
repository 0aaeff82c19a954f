# Siblings of every kind, over rows that end inside a vector and inside a batch.
name: statistics
sizes: {M: any, N: any}
inputs:
  X: f32[M, N]
outputs:
  spread: f32[M]
  lowest: f32[M]
  place: i32[M]
  signed: bool[M]
compute: |
  spread[m] = var(X[m, n] for n)
  lowest[m] = min(X[m, n] for n)
  place[m] = argmax(X[m, n] for n)
  signed[m] = any(X[m, n] < -0.9 for n)
tune:
  shapes:
    - {M: 11, N: 1157}
