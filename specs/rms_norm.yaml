# RMS normalisation of each row.
# A reduction is an expression like any other: it can hold a formula and stand inside one.
name: rms_norm
sizes:
  M: any
  N: any
inputs:
  X: f32[M, N]
  gain: f32[N]
outputs:
  Y: f32[M, N]
compute: |
  scale[m] = rsqrt(mean(X[m, n] * X[m, n] for n) + 1e-5)
  Y[m, n] = X[m, n] * scale[m] * gain[n]
tune:
  shapes:
    - {M: 4096, N: 1024}
