# A bilinear resize of one plane. The subscripts come from floats, and `clamp` keeps them inside.
name: resize
sizes:
  H: any
  W: any
  P: any
  Q: any
inputs:
  X: f32[H, W] clamp
outputs:
  Y: f32[P, Q]
compute: |
  y[p] = (p + 0.5) * H / P - 0.5 for p in 0..P
  x[q] = (q + 0.5) * W / Q - 0.5 for q in 0..Q
  top[p] = i32(floor(y[p]))
  left[q] = i32(floor(x[q]))
  down[p] = y[p] - top[p]
  across[q] = x[q] - left[q]
  upper[p, q] = (1 - across[q]) * X[top[p], left[q]] + across[q] * X[top[p], left[q] + 1]
  lower[p, q] = (1 - across[q]) * X[top[p] + 1, left[q]] + across[q] * X[top[p] + 1, left[q] + 1]
  Y[p, q] = (1 - down[p]) * upper[p, q] + down[p] * lower[p, q]
tune:
  shapes:
    - {H: 720, W: 1280, P: 1080, Q: 1920}
