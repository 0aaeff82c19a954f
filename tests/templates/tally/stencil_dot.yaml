# A stencil with boundaries, updated in place, with two totals and a scalar that reads its old value.
name: k
sizes: {D: any, H: any, W: any}
inputs:
  p: f64[D, H, W] pad(0)
outputs:
  r: f64[D, H, W]
  ratio: f64
  largest: f64
compute: |
  r[k, j, i] = r[k, j, i] - (p[k - 1, j, i] + p[k, j + 1, i] + p[k, j, i - 1] + p[k, j, i + 1])
  ratio = sum(r[k, j, i] * p[k, j, i + 1] for k, j, i) * ratio
  largest = max(abs(r[k, j, i]) for k, j, i)
tune:
  shapes:
    - {D: 5, H: 19, W: 37}
