# Gravitational acceleration of N bodies, every pair directly.
# The temporaries have N x N elements on paper only: three sums over the same index can share one
# pass, and the work for each pair. The 0.01 softens close encounters, and makes a body's pull on
# itself 0.
name: nbody
sizes:
  N: any
inputs:
  x: f32[N]
  y: f32[N]
  z: f32[N]
  mass: f32[N]
outputs:
  ax: f32[N]
  ay: f32[N]
  az: f32[N]
compute: |
  dx[i, j] = x[j] - x[i]
  dy[i, j] = y[j] - y[i]
  dz[i, j] = z[j] - z[i]
  inverse[i, j] = rsqrt(dx[i, j] ** 2 + dy[i, j] ** 2 + dz[i, j] ** 2 + 0.01)
  pull[i, j] = mass[j] * inverse[i, j] * inverse[i, j] * inverse[i, j]
  ax[i] = sum(dx[i, j] * pull[i, j] for j)
  ay[i] = sum(dy[i, j] * pull[i, j] for j)
  az[i] = sum(dz[i, j] * pull[i, j] for j)
tune:
  shapes:
    - {N: 4096}
