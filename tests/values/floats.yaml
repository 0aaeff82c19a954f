name: floats
inputs:
  x: f32[67]
  z: f32[67]
outputs:
  relu: f32[67]
  half: f32[67]
  hyperbolic: f32[67]
  logistic: f32[67]
  near_one: f32[67]
  exponential: f32[67]
  sine: f32[67]
  power: f32[67]
  whole_power: f32[67]
  rounded: f32[67]
  guarded: f32[67]
  byte: u8[67]
  integer: i32[67]
compute: |
  relu[i] = max(x[i], 0)
  half[i] = f16(x[i])
  hyperbolic[i] = tanh(x[i])
  logistic[i] = sigmoid(x[i])
  near_one[i] = where(z[i] > 0, expm1(x[i]), log1p(x[i]))
  exponential[i] = exp(x[i])
  sine[i] = sin(x[i])
  power[i] = pow(x[i], z[i])
  whole_power[i] = x[i] ** -5
  rounded[i] = round(x[i])
  guarded[i] = where(x[i] > 0, log(x[i]), 0)
  byte[i] = u8(x[i])
  integer[i] = i32(x[i])
