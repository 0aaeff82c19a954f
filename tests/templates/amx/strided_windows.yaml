# The last segment has one line of two, and the image has no line below it.
# parameters: lanes_along=1 pack_rows=shared
name: strided_windows
inputs:
  X: i8[2, 37, 41, 3]
  F: i8[5, 4, 3, 48]
  scale: f32[48]
outputs:
  Y: i8[2, 17, 19, 48]
compute: |
  Y[n, p, q, k] = round(
    sum(X[n, 2 * p + r, 2 * q + s, c] * F[r, s, c, k] for r, s, c) * scale[k] / 64)
