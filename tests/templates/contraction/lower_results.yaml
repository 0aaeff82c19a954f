# The upper triangle keeps its bytes, and the sums pass through several blocks of depth.
name: lower_results
sizes:
  N: any
  K: any
inputs:
  A: f32[N, K]
outputs:
  C: f32[N, N]
compute: |
  C[i, j] = C[i, j] - sum(A[i, k] * A[j, k] for k) for j in 0..i + 1
tune:
  shapes:
    - {N: 75, K: 300}
