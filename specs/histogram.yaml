# Counts of samples in equal bins from -1 up to 1. A filter that equates a left index with a
# key is a scatter: each sample is read once, and one that falls outside the bins is dropped.
name: histogram
sizes:
  N: any
  BINS: any
inputs:
  x: f32[N]
outputs:
  counts: i64[BINS]
compute: |
  counts[b] = sum(1 for i if floor((x[i] + 1) * (BINS / 2)) == b)
tune:
  shapes:
    - {N: 1048576, BINS: 256}
