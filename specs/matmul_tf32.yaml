# A product of f32 matrices whose factors may be rounded to tf32's 11 bits, so that tensor cores
# can take them. Where there are none, it is an ordinary f32 product.
name: matmul_tf32
sizes:
  M: any
  N: any
  K: any
inputs:
  A: f32[M, K]
  B: f32[K, N]
outputs:
  C: f32[M, N]
compute: |
  C[m, n] = sum(A[m, k] * B[k, n] for k)
numerics:
  multiply: tf32
tune:
  shapes:
    - {M: 1024, N: 1024, K: 1024}
