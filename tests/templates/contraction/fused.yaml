# Work on both operands, a third factor, and an epilogue that narrows the output.
name: fused
sizes: {M: any}
inputs:
  X: f32[M, 70]
  W: i8[70, 45]
  scale: f32[70]
  bias: f32[45]
outputs:
  Y: u8[M, 45]
compute: Y[m, n] = max(sum(abs(X[m, k]) * W[k, n] * scale[k] for k) + bias[n], 0)
