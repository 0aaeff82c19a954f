# A padded convolution, whose rows and depth are each several indices.
# parameters: split=1 rows=2 columns=3 down=4 across=8 steps=4 slices=1
name: convolution
sizes: {C: any, H: any, W: any, K: any}
inputs:
  X: f32[C, H, W] pad(0)
  filters: f32[K, C, 3, 3]
outputs:
  Y: f32[K, H, W]
compute: |
  Y[k, p, q] = sum(X[c, p + r - 1, q + s - 1] * filters[k, c, r, s] for c, r, s)
tune:
  shapes:
    - {C: 3, H: 5, W: 7, K: 6}
