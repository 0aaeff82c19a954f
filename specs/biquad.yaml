# A second-order IIR filter on each of many channels. `forward` makes the statement a recurrence:
# t runs in order, and y may be read at earlier steps. The channels stay independent, so they go
# across the vector lanes. pad(0) starts the filter from rest.
name: biquad
sizes:
  C: any
  T: any
inputs:
  b0: f32
  b1: f32
  b2: f32
  a1: f32
  a2: f32
  x: f32[C, T] pad(0)
outputs:
  y: f32[C, T] pad(0)
compute: |
  drive[c, t] = b0 * x[c, t] + b1 * x[c, t - 1] + b2 * x[c, t - 2]
  y[c, t] = drive[c, t] - a2 * y[c, t - 2] - a1 * y[c, t - 1] for t in 0..T forward
tune:
  shapes:
    - {C: 256, T: 4800}
  data:          # random coefficients would make the filter unstable
    a1: -1.5
    a2: 0.75
