# y = a x + y, the smallest useful spec.
# A bare type is a scalar, passed by value. An output that its own statement reads at the same
# subscripts is updated in place. The call is saxpy(N, a, x, y).
name: saxpy
sizes:
  N: any
inputs:
  a: f32
  x: f32[N]
outputs:
  y: f32[N]
compute: |
  y[i] = a * x[i] + y[i]
tune:
  shapes:
    - {N: 16777216}
