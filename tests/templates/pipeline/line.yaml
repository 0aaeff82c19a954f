# One dimension, so tiles overlap and no window slides. The margins are lopsided.
name: line
sizes: {N: any}
inputs:
  x: f64[N] mirror
outputs:
  y: f64[N]
compute: |
  p[i] = sqrt(abs(x[i - 2])) + x[i] / (2 + x[i + 3] ** 2) for i in 0..N + 40
  q[i] = tanh(p[i + 1]) - p[i + 4] * p[i + 9] for i in 0..N + 31
  y[i] = q[i + 2] + q[i + 31] - q[i + 17] * p[i]
tune:
  shapes:
    - {N: 2311}
