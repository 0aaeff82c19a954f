# A few long lines, which are cut into parts.
# parameters: size=32 team=16 layout=along width=1 unroll=2 split=8
name: in_place
sizes: {M: any, N: any}
outputs:
  Y: f32[M, N]
inputs:
  scale: f32
compute: |
  Y[m, n] = cumsum(scale * Y[m, n] for n)
tune:
  shapes:
    - {M: 3, N: 1100}
