# A long sum into few outputs, which threads split the same way at any count.
name: thin
inputs:
  A: f32[29, 4099]
  B: f32[4099, 3]
outputs:
  C: f32[29, 3]
compute: C[m, n] = sum(A[m, k] * B[k, n] for k)
numerics: {deterministic: true}
