# A search in each row of a batch, over part of the keys.
name: best
sizes: {B: any, N: any, K: any}
inputs:
  x: i8[B, N]
  key: u8[B, N]
outputs:
  at: i32[B, K]
compute: |
  at[b, k] = argmax(x[b, i] for i if key[b, i] == k) for k in 1..K
tune:
  shapes:
    - {B: 3, N: 9001, K: 37}
