# One step of conjugate gradients on the seven-point Laplacian, written as in a textbook.
# The whole state is updated in place: the solution, the residual, the direction, and the residual's
# squared norm. On a device all four are buffers, so a step needs nothing from the host.
name: iterate
sizes:
  N: any
outputs:
  x: f64[N, N, N]
  r: f64[N, N, N]
  p: f64[N, N, N] pad(0)
  squares: f64
compute: |
  q[k, j, i] = 6 * p[k, j, i] - (p[k - 1, j, i] + p[k + 1, j, i]
                                 + p[k, j - 1, i] + p[k, j + 1, i]
                                 + p[k, j, i - 1] + p[k, j, i + 1])
  curvature = sum(p[k, j, i] * q[k, j, i] for k, j, i)
  # A residual of exactly 0 stays so.
  alpha = where(curvature > 0, squares / curvature, 0)
  r[k, j, i] = r[k, j, i] - alpha * q[k, j, i]
  remaining = sum(r[k, j, i] ** 2 for k, j, i)
  beta = where(squares > 0, remaining / squares, 0)
  squares = remaining
  x[k, j, i] = x[k, j, i] + alpha * p[k, j, i]
  p[k, j, i] = r[k, j, i] + beta * p[k, j, i]
tune:
  shapes:
    - {N: 64}
    - {N: 192}
  data:
    squares: uniform(1, 2)
