# The seven-point Laplacian, negated, as a Poisson solver applies it.
# `pad(0)` makes every read outside the grid 0, which is a Dirichlet boundary with no halo to store.
name: stencil3d
sizes:
  D: any
  H: any
  W: any
inputs:
  U: f32[D, H, W] pad(0)
outputs:
  V: f32[D, H, W]
compute: |
  V[z, y, x] = 6 * U[z, y, x] - (U[z - 1, y, x] + U[z + 1, y, x]
                                 + U[z, y - 1, x] + U[z, y + 1, x]
                                 + U[z, y, x - 1] + U[z, y, x + 1])
tune:
  shapes:
    - {D: 256, H: 256, W: 256}
