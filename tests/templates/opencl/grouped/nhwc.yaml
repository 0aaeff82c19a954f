# A convolution of unsigned bytes, padded with its zero point.
# parameters: split=1 rows=4 columns=2 down=4 across=8 steps=4 slices=1
name: nhwc
sizes: {C: 12, N: any, H: any, W: any, K: any}
inputs:
  X: u8[N, H, W, C] pad(7)
  F: u8[3, 3, C, K]
outputs:
  Y: i32[N, H, W, K]
compute: |
  Y[n, p, q, k] = sum((X[n, p + r - 1, q + s - 1, c] - 7) * F[r, s, c, k] for r, s, c)
tune:
  shapes:
    - {N: 1, H: 4, W: 5, K: 19}
