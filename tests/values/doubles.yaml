name: doubles
inputs:
  x: f64[67]
  z: f64[67]
outputs:
  narrowed: f64[67]
  tenth: f64[67]
compute: |
  narrowed[i] = where(z[i] > 0, f16(x[i]), bf16(x[i]))
  tenth[i] = x[i] * 0.1
