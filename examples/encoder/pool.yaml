# The sentence's embedding: the mean of its tokens' last states, scaled to length 1.
name: pool
sizes:
  T: any
  E: 384
inputs:
  X: f32[T, E]
outputs:
  embedding: f32[E]
compute: |
  centre[e] = mean(X[t, e] for t)
  embedding[e] = centre[e] / max(sqrt(sum(centre[f] ** 2 for f)), 1e-12)
tune:
  shapes:
    - {T: any}
