name: complex_in_place
sizes: {T: any, C: any}
inputs:
  turn: c64[C]
outputs:
  y: c64[T, C]
compute: |
  y[t, c] = turn[c] * (y[t, c] + y[t - 1, c]) / 2 for t in 1..T forward
tune:
  shapes: [{T: 9, C: 21}]
