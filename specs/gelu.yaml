# A bias and the GELU activation: a chain of element-wise steps.
# `bias[n]` lacks the index m, so it is broadcast over the rows. `h` and `u` are no outputs, so they
# are temporaries: name as many as make the formula clear, and copt decides whether to store them.
name: gelu
sizes:
  M: any
  N: any
inputs:
  X: f32[M, N]
  bias: f32[N]
outputs:
  Y: f32[M, N]
compute: |
  h[m, n] = X[m, n] + bias[n]
  u[m, n] = sqrt(2 / pi) * (h[m, n] + 0.044715 * h[m, n] * h[m, n] * h[m, n])
  Y[m, n] = 0.5 * h[m, n] * (1 + tanh(u[m, n]))
tune:
  shapes:
    - {M: 1024, N: 3072}
