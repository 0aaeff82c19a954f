# A batch in which one input is turned and the other is not.
# parameters: size=64 read=16 written=32 width=4
name: turned_sum
sizes: {B: any, M: any, N: any}
inputs:
  X: f32[B, M, N]
  Z: f32[B, N, M]
outputs:
  Y: f32[B, N, M]
compute: |
  Y[b, n, m] = X[b, m, n] + Z[b, n, m]
tune:
  shapes:
    - {B: 2, M: 36, N: 68}
