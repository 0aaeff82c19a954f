# Float sums and 64-bit counts, through local memory.
# parameters: method=local size=32 depth=4
name: counts
inputs:
  key: i32[701]
  X: f32[701, 3]
outputs:
  Y: f32[37, 3]
compute: |
  Y[c, d] = mean(X[i, d] for i if key[i] == c)
