# Many tridiagonal systems by the Thomas algorithm: two sweeps forward and one back. Row i of a
# system is lower[i] * x[i - 1] + middle[i] * x[i] + upper[i] * x[i + 1] = right[i]. The three
# recurrences run as one pass over a few systems at a time, so `ratio` and `rest` stay in the cache.
name: tridiagonal
sizes:
  B: any
  N: any
inputs:
  lower: f32[B, N]
  middle: f32[B, N]
  upper: f32[B, N]
  right: f32[B, N]
outputs:
  x: f32[B, N]
compute: |
  ratio[b, i] = (upper[b, i]
      / (middle[b, i] - where(i > 0, lower[b, i] * ratio[b, i - 1], 0))) for i in 0..N forward
  rest[b, i] = ((right[b, i] - where(i > 0, lower[b, i] * rest[b, i - 1], 0))
      / (middle[b, i] - where(i > 0, lower[b, i] * ratio[b, i - 1], 0))) for i in 0..N forward
  x[b, i] = rest[b, i] - where(i < N - 1, ratio[b, i] * x[b, i + 1], 0) for i in 0..N backward
tune:
  shapes:
    - {B: 2048, N: 250}
  data:          # the method needs a dominant diagonal
    middle: uniform(3, 4)
