# The caller's values at the point itself and before the range, and a lag that only the call knows.
name: echo_in_place
sizes: {C: any, T: any}
inputs:
  gain: f32[C]
outputs:
  y: f32[C, T] strides(T + 3, 1)
compute: y[c, t] = y[c, t] + gain[c] * y[c, t - 2] / 2 + where(t >= C + 2, y[c, t - C - 1], 0) / 4 for t in 2..T forward
tune:
  shapes: [{C: 19, T: 75}]
