# An array of x, y, z structures, split into three arrays.
# An extent and a subscript may be plain numbers. A spec may have several outputs, which follow the
# inputs in the call: aos_to_soa(N, points, x, y, z).
name: aos_to_soa
sizes:
  N: any
inputs:
  points: f32[N, 3]
outputs:
  x: f32[N]
  y: f32[N]
  z: f32[N]
compute: |
  x[i] = points[i, 0]
  y[i] = points[i, 1]
  z[i] = points[i, 2]
tune:
  shapes:
    - {N: 4194304}
