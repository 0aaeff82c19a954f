# A filter of R taps over a signal.
# Subscripts on the right and extents may be expressions. The input is longer than the output, so no
# read falls outside it. R is fixed when the library is generated: change it with `--set R=9`.
name: stencil1d
sizes:
  N: any
  R: 5
inputs:
  x: f32[N + R - 1]
  taps: f32[R]
outputs:
  y: f32[N]
compute: |
  y[i] = sum(x[i + r] * taps[r] for r)
tune:
  shapes:
    - {N: 16777216}
