# A stencil within a sum, with nothing stored, and the same bits on any number of threads.
name: k
sizes: {H: 70, W: any}
inputs:
  u: f32[H, W] clamp
outputs:
  energy: f32
compute: energy = sum((u[i + 1, j] - u[i, j]) ** 2 + (u[i, j - 1] - u[i, j]) ** 2 for i, j)
numerics:
  deterministic: true
tune:
  shapes:
    - {W: 301}
