# One layer of BERT for a sentence of T tokens: attention over H heads of D features, then two dense
# layers around a GELU, each with a residual and a layer norm. Weights are [output, input], as
# PyTorch saves them.
name: layer
sizes:
  T: any
  H: 12
  E: 384
  D: E // H
  F: 1536
inputs:
  X: f32[T, E]
  Wqkv: f32[3 * E, E] packed   # the weights of the queries, the keys and the values in turn
  bqkv: f32[3 * E]
  Wo: f32[E, H, D] packed
  bo: f32[E]
  gain1: f32[E]
  shift1: f32[E]
  Wup: f32[F, E] packed
  bup: f32[F]
  Wdown: f32[E, F] packed
  bdown: f32[E]
  gain2: f32[E]
  shift2: f32[E]
outputs:
  Y: f32[T, E]
compute: |
  qkv[t, n] = sum(X[t, e] * Wqkv[n, e] for e) + bqkv[n]
  q[t, h, d] = qkv[t, h * D + d] for h in 0..H, d in 0..D
  k[t, h, d] = qkv[t, E + h * D + d] for h in 0..H, d in 0..D
  v[t, h, d] = qkv[t, 2 * E + h * D + d] for h in 0..H, d in 0..D

  score[h, t, s] = sum(q[t, h, d] * k[s, h, d] for d) * rsqrt(D)
  top[h, t] = max(score[h, t, s] for s)
  weight[h, t, s] = exp(score[h, t, s] - top[h, t])
  total[h, t] = sum(weight[h, t, s] for s)
  context[t, h, d] = sum(weight[h, t, s] * v[s, h, d] for s) / total[h, t]

  a[t, e] = sum(context[t, h, d] * Wo[e, h, d] for h, d) + bo[e] + X[t, e]
  centre1[t] = mean(a[t, e] for e)
  scale1[t] = rsqrt(var(a[t, e] for e) + 1e-12)
  attended[t, e] = (a[t, e] - centre1[t]) * scale1[t] * gain1[e] + shift1[e]

  u[t, f] = sum(attended[t, e] * Wup[f, e] for e) + bup[f]
  hidden[t, f] = 0.5 * u[t, f] * (1 + erf(u[t, f] * sqrt(0.5)))
  b[t, e] = sum(hidden[t, f] * Wdown[e, f] for f) + bdown[e] + attended[t, e]
  centre2[t] = mean(b[t, e] for e)
  scale2[t] = rsqrt(var(b[t, e] for e) + 1e-12)
  Y[t, e] = (b[t, e] - centre2[t]) * scale2[t] * gain2[e] + shift2[e]
tune:
  shapes:
    - {T: 1..32}
    - {T: 33..512}
