# Lines that are no multiple of a packet, updated in place.
# parameters: size=32 team=8 width=2 unroll=2 split=2
name: k
sizes: {D: any, H: any, W: any}
inputs:
  p: f64[D, H, W] pad(0)
outputs:
  r: f64[D, H, W]
  ratio: f64
compute: |
  r[k, j, i] = r[k, j, i] - (p[k - 1, j, i] + p[k, j + 1, i] + p[k, j, i - 1] + p[k, j, i + 1])
  ratio = sum(r[k, j, i] * p[k, j, i + 1] for k, j, i) * ratio
tune:
  shapes:
    - {D: 3, H: 7, W: 67}
