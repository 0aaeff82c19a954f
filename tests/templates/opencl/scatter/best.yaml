# A search, which has no atomic form, in private copies.
# parameters: method=copies size=32 depth=1
name: best
sizes: {N: 907, K: 11}
inputs:
  key: i32[N]
  x: f32[N]
outputs:
  at: i64[K]
compute: |
  at[c] = argmin(where(key[i] == c, x[i], inf) for i)
