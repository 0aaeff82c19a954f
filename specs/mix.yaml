# Shifts a complex signal in frequency and scales it: mix(N, gain, step, x, y).
# `1j` is the imaginary unit, and a complex scalar goes by value.
name: mix
sizes:
  N: any
inputs:
  gain: c64
  step: f32
  x: c64[N]
outputs:
  y: c64[N]
compute: |
  y[i] = gain * x[i] * exp(1j * step * i)
tune:
  shapes:
    - {N: 16384}
