name: rotation
sizes: {T: any, C: any}
inputs:
  turn: c64[C]
  x: f32[T, C]
outputs:
  y: f32[T, C]
compute: |
  h[t, c] = x[t, c] + where(t > 0, turn[c] * h[t - 1, c] / 2, 0) for t in 0..T forward
  y[t, c] = real(h[t, c])
tune:
  shapes: [{T: 20, C: 21}]
