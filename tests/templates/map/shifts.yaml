# Neighbours by shuffles, near and far, of wide and narrow types, at run-time sizes and streamed.
# parameters: orientation=1 rows=1 vectors=4 row_block=4 column_block=128 order=blocks_inside prefetch=512 ways=1 streams=1 shifts=1 grain=32768
name: shifts
sizes: {H: any, W: any}
inputs:
  A: f32[H, W] clamp
  B: u8[H, W] pad(3)
  C: f16[H, W + 12]
outputs:
  Y: f32[H, W]
compute: |
  Y[y, x] = (A[y, x - 3] + 2 * A[y, x] + 4 * A[y, x + 1] + 8 * A[y - 1, x + 1] + 16 * A[y - 1, x + 2]
             + (B[y, x - 1] - 2 * B[y, x + 1]) + C[y, x] - 3 * C[y, x + 1] + 5 * C[y, x + 12])
tune:
  shapes:
    - {H: 5, W: 211}
