# Two steps in three dimensions. Each writes only an interior, and the rest of v stays.
name: volume
sizes: {D: any, H: any, W: any}
inputs:
  u: f32[D, H, W]
outputs:
  v: f32[D, H, W]
compute: |
  t[z, y, x] = u[z, y, x] + 0.1 * (u[z - 1, y, x] + u[z + 1, y, x] + u[z, y - 1, x] + u[z, y + 1, x]
               + u[z, y, x - 1] + u[z, y, x + 1]) for z in 1..D - 1, y in 1..H - 1, x in 1..W - 1
  v[z, y, x] = t[z, y, x] + 0.1 * (t[z - 1, y, x] + t[z + 1, y, x] + t[z, y - 1, x] + t[z, y + 1, x]
               + t[z, y, x - 1] + t[z, y, x + 1]) for z in 2..D - 2, y in 2..H - 2, x in 2..W - 2
tune:
  shapes:
    - {D: 23, H: 25, W: 139}
