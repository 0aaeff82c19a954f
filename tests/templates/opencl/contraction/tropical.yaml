# Zeros past the end of the depth must stay out of a minimum.
# parameters: split=3 rows=2 columns=2 down=4 across=4 steps=4 slices=2
name: tropical
sizes: {M: any, N: any, K: any}
inputs:
  A: f32[M, K]
  B: f32[K, N]
outputs:
  C: f32[M, N]
compute: |
  C[m, n] = min(A[m, k] + B[k, n] for k)
tune:
  shapes:
    - {M: 9, N: 13, K: 21}
  data:
    A: uniform(1, 2)
    B: uniform(1, 2)
