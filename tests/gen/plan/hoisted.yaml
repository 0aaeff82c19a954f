# With J = 0 nothing is written, so `at` may be anything. The sum, which the planner moves out of the
# loop over j, must still stay within its temporary.
name: hoisted
sizes: {I: any, J: any, K: 2}
inputs:
  x: f32[I, J]
  at: i32
outputs:
  cache: f32[I + K, J]
  y1: f32[J]
compute: |
  cache[k, j] = x[k - at, j] / sum(abs(x[k - at, v]) for v) for k in at..at + I
  y1[j] = max(cache[k, j] for k in 0..at + I)
