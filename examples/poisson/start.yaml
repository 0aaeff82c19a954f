# The state of conjugate gradients before the first step, for a first guess of 0.
name: start
sizes:
  P: any
inputs:
  b: f64[P]
outputs:
  x: f64[P]
  r: f64[P]
  p: f64[P]
  squares: f64
compute: |
  x[i] = 0
  r[i] = b[i]
  p[i] = b[i]
  squares = sum(b[i] ** 2 for i)
tune:
  shapes:
    - {P: any}
