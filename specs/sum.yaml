# The sum of a vector.
# The index after `for` takes its range from the array that it subscripts. A scalar output is passed
# by pointer: sum(N, x, &total). copt may add in any order, unless `numerics` says otherwise.
name: sum
sizes:
  N: any
inputs:
  x: f32[N]
outputs:
  total: f32
compute: |
  total = sum(x[i] for i)
tune:
  shapes:
    - {N: 16777216}
