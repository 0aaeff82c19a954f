# The one row that is written has an empty range, which only the template finds out.
name: no_terms
sizes:
  N: any
inputs:
  x: f32[2, N]
outputs:
  y: f32[2, N]
compute: |
  y[i, j] = sum(x[k, j] for k in 0..i) for i in 0..1
tune:
  shapes:
    - {N: 40}
