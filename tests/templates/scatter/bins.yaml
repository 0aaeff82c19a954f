# Float keys in two dimensions, under a further condition.
name: bins
sizes: {N: any, R: any, C: any}
inputs:
  x: f32[N]
  y: f32[N]
  w: f32[N]
outputs:
  H: f32[R, C]
compute: |
  H[r, c] = sum(w[i] * w[i] for i if floor(x[i] * R) == r and i32(y[i] * C) == c and w[i] > -0.5)
tune:
  shapes:
    - {N: 30011, R: 5, C: 13}
