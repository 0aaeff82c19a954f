# Every size comes at the call, the filter's too: it may be empty, or larger than the image.
name: planar
sizes: {N: any, C: any, H: any, W: any, K: any, R: any, S: any}
inputs:
  X: f32[N, C, H, W] pad(0)
  F: f32[K, C, R, S]
outputs:
  Y: f32[N, K, H, W]
compute: |
  Y[n, k, p, q] = sum(X[n, c, p + r - 1, q + s - 2] * F[k, c, r, s] for c, r, s)
tune:
  shapes:
    - {N: 2, C: 19, H: 7, W: 7, K: 13, R: 3, S: 3}
    - {N: 1, C: 2, H: 5, W: 75, K: 17, R: 2, S: 9}
    - {N: 3, C: 5, H: 2, W: 3, K: 8, R: 5, S: 5}
