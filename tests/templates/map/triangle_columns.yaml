# Each lane has a range of its own.
name: triangle_columns
sizes:
  N: any
inputs:
  A: f32[N, N]
  x: f32[N]
outputs:
  y: f32[N]
compute: |
  y[j] = sum(A[i, j] * x[i] for i in j + 1..N)
tune:
  shapes:
    - {N: 77}
