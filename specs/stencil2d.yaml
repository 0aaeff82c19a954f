# One explicit step of the heat equation on a plate with insulated edges.
# A boundary word says what a read outside an array gives: `clamp` repeats the edge. Try `wrap` for
# a periodic plate, or `mirror`. A line goes on while a bracket is open.
name: stencil2d
sizes:
  H: any
  W: any
inputs:
  U: f32[H, W] clamp
outputs:
  V: f32[H, W]
compute: |
  V[y, x] = (0.5 * U[y, x]
             + 0.125 * (U[y - 1, x] + U[y + 1, x] + U[y, x - 1] + U[y, x + 1]))
tune:
  shapes:
    - {H: 4096, W: 4096}
