# The weight moves to one of the operands, which the checks on extreme values must allow.
name: weighted
sizes:
  M: any
  N: any
inputs:
  A: f32[M, 6]
  B: f32[6, N]
  w: f32[M, 6]
outputs:
  C: f32[M, N]
compute: C[i, j] = sum(A[i, k] * B[k, j] * w[i, k] for k)
tune:
  shapes:
    - {M: 19, N: 37}
