# 64-bit sums of both signs, through local memory.
# parameters: method=local size=32 depth=4
name: counts
sizes: {N: any}
inputs:
  key: i32[N]
  w: i32[N]
outputs:
  total: i64[37]
compute: |
  total[b] = sum(i64(w[i]) for i if key[i] == b)
tune:
  shapes:
    - {N: 701}
