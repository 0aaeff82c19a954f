# Layer normalisation: each row gets mean 0 and variance 1, and then a gain and a bias.
# Work that depends on the row alone, here the `rsqrt`, can have a statement of its own.
name: layer_norm
sizes:
  M: any
  N: any
inputs:
  X: f32[M, N]
  gain: f32[N]
  bias: f32[N]
outputs:
  Y: f32[M, N]
compute: |
  centre[m] = mean(X[m, n] for n)
  scale[m] = rsqrt(var(X[m, n] for n) + 1e-5)
  Y[m, n] = (X[m, n] - centre[m]) * scale[m] * gain[n] + bias[n]
tune:
  shapes:
    - {M: 4096, N: 1024}
