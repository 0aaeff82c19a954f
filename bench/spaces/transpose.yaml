name: transpose
inputs:
  X: f32[200, 264]
outputs:
  Y: f32[264, 200]
compute: |
  Y[n, m] = X[m, n]
