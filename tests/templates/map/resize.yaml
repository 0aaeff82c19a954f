# The subscripts of a vector lie within one or two vectors of the line, or further apart.
name: resize
sizes:
  H: any
  W: any
  Q: any
inputs:
  x: f32[H, W] clamp
outputs:
  y: f32[H, Q]
compute: |
  at[q] = i32(floor(q * q * 0.02)) - 3 for q in 0..Q
  y[h, q] = x[h, at[q]] - x[h, at[q] + 1]
tune:
  shapes:
    - {H: 5, W: 120, Q: 90}
