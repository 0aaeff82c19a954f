# A maximum in place of the sum, which must pass NaN on and start from -inf.
name: tropical
sizes: {K: any}
inputs:
  A: f32[13, K]
  B: f32[K, 35]
outputs:
  C: f32[13, 35]
compute: C[m, n] = max(A[m, k] + B[k, n] for k)
