name: stencil
inputs:
  U: f32[98, 302]
outputs:
  V: f32[96, 300]
compute: |
  V[y, x] = (0.5 * U[y + 1, x + 1]
             + 0.125 * (U[y, x + 1] + U[y + 2, x + 1] + U[y + 1, x] + U[y + 1, x + 2]))
