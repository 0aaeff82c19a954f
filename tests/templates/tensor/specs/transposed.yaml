# The other way round, in batches, in place or packed as the sizes fall, onto old values.
name: k
sizes: {B: any, M: any, N: any, K: any}
inputs: {alpha: f16, X: "f16[B, K, M]", W: "f16[B, N, K]"}
outputs: {C: "f32[B, M, N]"}
compute: C[b, m, n] = tanh(alpha * sum(X[b, k, m] * W[b, n, k] for k)) + C[b, m, n]
tune:
  shapes: [{B: 1..2, M: 1..72, N: 1..68, K: 1..136}]
