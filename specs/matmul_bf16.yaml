# A product of bf16 matrices, summed in f32 and rounded once. It runs on matrix units where the CPU
# or card has them. For f32 operands, `numerics: {multiply: bf16}` allows the same.
name: matmul_bf16
sizes:
  M: any
  N: any
  K: any
inputs:
  A: bf16[M, K]
  B: bf16[K, N]
outputs:
  C: bf16[M, N]
compute: |
  C[m, n] = sum(A[m, k] * B[k, n] for k)
tune:
  shapes:
    - {M: 1024, N: 1024, K: 1024}
