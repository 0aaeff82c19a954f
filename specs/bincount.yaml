# The total weight of each key, as numpy.bincount gives it. Keys outside 0..BINS are dropped.
name: bincount
sizes:
  N: any
  BINS: any
inputs:
  key: i32[N]
  weight: f64[N]
outputs:
  total: f64[BINS]
compute: |
  total[b] = sum(weight[i] for i if key[i] == b)
tune:
  shapes:
    - {N: 4194304, BINS: 1024}
