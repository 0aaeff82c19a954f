# Slices of rows that read ahead, behind and around the end, and update a part of their output.
# parameters: size=64 width=4 spread=1 rows=2 down=1
name: slices
sizes: {M: any, N: any}
inputs:
  A: f32[M, N] clamp
  B: f32[M, N] wrap
  C: f32[2 * M + 2, N]
outputs:
  Y: f32[M, N]
compute: |
  Y[m, n] = Y[m, n] + A[m - 9, n] + B[m - 1, n] + sum(C[2 * m + r, n] for r in 0..3) for m in 1..M
tune:
  shapes:
    - {M: 23, N: 132}
