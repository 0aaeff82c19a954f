# One row in pieces, with what each addition rounds away kept.
name: long_row
sizes: {N: any}
inputs:
  x: f64[N]
outputs:
  y: f64[N]
compute: |
  y[i] = cumsum(x[i] for i)
numerics: {accumulate: compensated}
tune:
  shapes:
    - {N: 70001}
