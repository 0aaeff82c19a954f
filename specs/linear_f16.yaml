# A linear layer in f16 with its bias and GELU. Sums and the activation are in f32, and the result
# is rounded once. With `--target opencl`, NVIDIA's cards run all of it as one tensor-core kernel.
name: linear_f16
sizes:
  M: any
  N: 3072
  K: 768
inputs:
  X: f16[M, K]
  W: f16[N, K]
  bias: f16[N]
outputs:
  Y: f16[M, N]
compute: |
  h[m, n] = sum(X[m, k] * W[n, k] for k) + bias[n]
  Y[m, n] = 0.5 * h[m, n] * (1 + erf(h[m, n] * 0.70710678))
tune:
  shapes:
    - {M: 1024}
