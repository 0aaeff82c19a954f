name: layer_norm
inputs:
  X: f32[96, 200]
  gain: f32[200]
outputs:
  Y: f32[96, 200]
compute: |
  centre[m] = mean(X[m, n] for n)
  scale[m] = rsqrt(var(X[m, n] for n) + 1e-5)
  Y[m, n] = (X[m, n] - centre[m]) * scale[m] * gain[n]
