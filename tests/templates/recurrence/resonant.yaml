name: resonant
sizes: {C: 11, T: 301}
inputs:
  x: f64[C, T] pad(0)
outputs:
  y: f64[C, T] pad(0)
compute: y[c, t] = x[c, t] - x[c, t + 2] + 1.8 * y[c, t + 1] - 0.97 * y[c, t + 2] for t in 0..T backward
