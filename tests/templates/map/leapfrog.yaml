# Each statement reads what the one before has just overwritten.
name: leapfrog
sizes:
  N: any
inputs:
  dt: f32
outputs:
  v: f32[N]
  x: f32[N]
  speed: f32[N]
compute: |
  v[i] = v[i] - dt * x[i]
  x[i] = x[i] + dt * v[i]
  speed[i] = abs(v[i] - dt * x[i])
tune:
  shapes:
    - {N: 203}
