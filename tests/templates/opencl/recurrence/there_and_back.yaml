# parameters: size=16 width=4
name: there_and_back
sizes: {B: any, N: any}
inputs:
  x: i16[N, B]
outputs:
  y: i32[B, N]
  z: bool[N, B]
compute: |
  up[b, i] = max(x[i, b], where(i > 0, up[b, i - 1] - 3, 0)) for i in 0..N forward
  y[b, i] = max(up[b, i], where(i < N - 1, y[b, i + 1] - 3, 0)) for i in 0..N backward
  z[i, b] = y[b, i] > up[b, i]
tune:
  shapes: [{B: 37, N: 45}]
