# The window slides down the rows.
# parameters: orientation=1 rows=3 vectors=2
name: tall_window
sizes:
  H: any
  W: any
inputs:
  x: f32[H, W] mirror
  k: f32[11, 3]
outputs:
  y: f32[H, W]
compute: |
  y[h, w] = sum(x[h + r - 5, w + s - 1] * k[r, s] for r, s)
tune:
  shapes:
    - {H: 30, W: 70}
