name: integers
inputs:
  x: i32[67]
  z: i32[67]
outputs:
  quotient: i32[67]
  rest: i32[67]
  brain: f32[67]
compute: |
  quotient[i] = x[i] // z[i]
  rest[i] = x[i] % z[i]
  brain[i] = bf16(bitcast(f32, x[i]))
