# A stencil that is only reduced, with its neighbours by shuffles.
# parameters: rows=2 vectors=3 row_block=4 column_block=256 order=blocks_inside prefetch=512 ways=1 streams=0 shifts=1 grain=32768
name: shifts
sizes: {H: any, W: any}
inputs:
  p: f64[H, W] pad(0)
outputs:
  curvature: f64
compute: curvature = sum(p[j, i] * (p[j, i - 1] + 2 * p[j, i + 1] + 4 * p[j + 1, i]) for j, i)
tune:
  shapes:
    - {H: 7, W: 75}
