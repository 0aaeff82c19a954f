# Several images with padding and a zero point, whose segments end within a tile's step.
# parameters: lanes_along=1 pack_rows=shared
name: windows
sizes: {N: any, H: any, W: any, K: any}
inputs:
  X: u8[N, H, W, 5] pad(0)
  F: i8[3, 3, 5, K]
  zero: u8
outputs:
  Y: i32[N, H, W, K]
compute: |
  Y[n, p, q, k] = sum((X[n, p + r - 1, q + s - 1, c] - zero) * F[r, s, c, k] for r, s, c)
tune:
  shapes: [{N: 3, H: 9, W: 13, K: 37}]
