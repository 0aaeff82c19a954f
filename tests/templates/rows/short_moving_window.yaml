# The window's length is fixed, but it starts at another place in every lane.
name: short_moving_window
sizes:
  N: 40
inputs:
  X: f32[N, N] pad(0)
outputs:
  Y: f32[N, N]
compute: Y[i, j] = sum(X[i, k] for k in j..j + 3) for j in i..N
