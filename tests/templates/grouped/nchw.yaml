# A strided convolution whose columns are short lines of an image.
name: nchw
sizes: {N: any, H: any, W: any, C: any, K: any}
inputs:
  X: u8[N, C, 2 * H, 2 * W] pad(0)
  F: i8[K, C, 3, 2]
  bias: i32[K]
outputs:
  Y: i8[N, K, H, W]
compute: |
  Y[n, k, p, q] = (sum(X[n, c, 2 * p + r - 1, 2 * q + s - 1] * F[k, c, r, s] for c, r, s)
                   + bias[k]) >> 10
tune:
  shapes:
    - {N: 2, H: 5, W: 19, C: 5, K: 21}
