# Four times the shift wraps to 0, which must not bring the reads back inside.
name: far_channels
sizes:
  W: 40
inputs:
  X: f32[W, 4] pad(0)
  shift: i64
outputs:
  Y: f32[W, 4]
compute: Y[w, c] = X[w + shift, c] + X[w, c]
tune:
  data:
    shift: 4611686018427387904
