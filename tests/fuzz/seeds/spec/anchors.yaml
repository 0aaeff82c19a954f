common: &sizes {N: 'any', K: 1}
name: "k"
sizes: {<<: *sizes, K: '1_024', P: (N + 2) // 2, ld: any}
inputs:
  x: &vector float32[N] align(64)
  W: f16[K, N] strides(ld, 1)
outputs: {y: *vector, total: f64}
compute:
  - "y[i] = x[N - 1 - i] * .5e+1 # caf\u00e9"
  - >-
    total = sum(W[k, i]
    for k, i)
numerics: {accumulate: compensated, deterministic: true, multiply: bf16}
tune:
  shapes: [{N: 4}, {N: 5..64, ld: 64}]
  data: {x: "uniform(-1, 2)", W: 0.25}
