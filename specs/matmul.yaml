# Matrix multiplication, C = A B. Generate it with
#
#     copt-gen specs/matmul.yaml
#
# and copt-out/ holds libmatmul.a and matmul.h, which declares
#
#     int matmul(int64_t M, int64_t N, int64_t K, const float *A, const float *B, float *C);

# The name of the function, the library and the header.
name: matmul

# `any` makes a size an argument of the function. A number would fix it in the generated code,
# which `--set K=768` also does.
sizes:
  M: any
  N: any
  K: any

# Arrays are row-major and dense, unless `colmajor` or `strides(...)` follows.
inputs:
  A: f32[M, K]
  B: f32[K, N]
outputs:
  C: f32[M, N]

# What to compute, never how. Each index takes its range from the arrays that it subscripts.
compute: |
  C[m, n] = sum(A[m, k] * B[k, n] for k)

# The shapes that matter most get a kernel each. A general kernel, tuned too, serves all others.
tune:
  shapes:
    - {M: 64, N: 64, K: 64}
    - {M: 128, N: 3072, K: 768}
    - {M: 1024, N: 1024, K: 1024}
