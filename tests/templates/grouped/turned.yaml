# Both operands signed and lying against the grain, in a batch, with gaps, added to the output.
name: turned
sizes: {Q: any, M: any, N: any, K: any}
inputs:
  A: i8[Q, K, M] strides(K * (M + 3), M + 3, 1)
  B: i8[Q, N, K]
outputs:
  C: i32[Q, M, N]
compute: |
  C[q, m, n] = C[q, m, n] + sum(A[q, k, m] * B[q, n, k] for k)
tune:
  shapes:
    - {Q: 2, M: 70, N: 37, K: 67}
