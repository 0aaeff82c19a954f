# A search, which has no atomic form, in private copies.
# parameters: method=copies size=32 depth=1
name: best
sizes: {N: any, K: any}
inputs:
  key: i32[N]
  x: f32[N]
outputs:
  at: i64[K]
compute: |
  at[c] = argmin(x[i] for i if key[i] == c)
tune:
  shapes:
    - {N: 907, K: 11}
