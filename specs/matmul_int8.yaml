# A quantised layer: unsigned activations times signed weights, summed exactly in i32, then scaled
# for each column and rounded back to a byte.
# A zero point may be subtracted inside the sum, and the operands may have either sign. Add `packed`
# after W's type if the same weights serve many calls.
name: matmul_int8
sizes:
  M: any
  N: any
  K: any
inputs:
  X: u8[M, K]
  W: i8[K, N]
  x_zero: u8
  scale: f32[N]
  y_zero: u8
outputs:
  Y: u8[M, N]
# Storing to u8 saturates.
compute: |
  total[m, n] = sum((X[m, k] - x_zero) * W[k, n] for k)
  Y[m, n] = round(total[m, n] * scale[n]) + y_zero
tune:
  shapes:
    - {M: 128, N: 3072, K: 768}
  data:
    scale: uniform(0.0001, 0.001)
