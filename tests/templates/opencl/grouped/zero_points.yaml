# A zero point on each side, one of them for each column, and a requantised result.
# parameters: split=2 rows=2 columns=4 down=4 across=4 steps=4 slices=2
name: zero_points
sizes: {M: any, N: any, K: any}
inputs:
  A: u8[M, K]
  B: i8[K, N]
  a_zero: u8
  b_zero: i8[N]
  scale: f32[N]
outputs:
  C: u8[M, N]
compute: |
  total[m, n] = sum((A[m, k] - a_zero) * (B[k, n] - b_zero[n]) for k)
  C[m, n] = round(total[m, n] * scale[n] / 4096) + 128
tune:
  shapes:
    - {M: 11, N: 19, K: 67}
    - {M: 8, N: 16, K: 64}
