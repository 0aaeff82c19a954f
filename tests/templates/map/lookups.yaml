# Subscripts that are not linear: look-ups, repeats and rotations, and indices as values.
name: lookups
sizes: {N: any}
inputs:
  k: i8[N]
  x: f32[N]
  padded: f32[50] pad(7)
  clamped: f32[50] clamp
  turn: i8
outputs:
  found: f32[N]
  moved: f32[N]
compute: |
  found[i] = padded[k[i]] + clamped[k[i] + i] * x[i] ** 5
  moved[i] = x[(i + turn) % N] + x[i // 2] + x[i // 11] * where(i % 3 < N - i, i, 2 * i - N)
tune:
  shapes:
    - {N: 131}
