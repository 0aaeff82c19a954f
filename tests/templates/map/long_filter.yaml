# The window slides backward along the vectors, and its length is no multiple of theirs.
# parameters: vectors=4
name: long_filter
sizes:
  N: any
  R: any
inputs:
  x: f32[N] pad(0)
  h: f32[R]
outputs:
  y: f32[N]
compute: |
  y[i] = sum(x[i - r] * h[r] for r)
tune:
  shapes:
    - {N: 400, R: 83}
