# Every boundary word at fixed sizes, where the edges' masks are constants.
name: borders
inputs:
  A: f32[9, 43] pad(2)
  B: f32[9, 43] clamp
  C: f32[9, 43] mirror
  D: f32[9, 43] wrap
outputs:
  Y: f32[9, 43]
compute: Y[y, x] = A[y - 1, x - 2] + A[y, x + 1] + B[y + 1, x - 1] * B[y, x + 3] - C[y, x - 1] + D[y + 1, x + 1]
