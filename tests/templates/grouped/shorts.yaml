# 16-bit operands, one of them computed, over ranges that start inside the arrays.
name: shorts
sizes: {M: any, N: any, K: any}
inputs:
  A: i16[M + 1, K + 3]
  B: u8[K + 3, N + 2]
  shift: u8[K + 3]
outputs:
  C: i32[M + 1, N + 2]
compute: |
  C[m, n] = sum(A[m, k] * (B[k, n] - shift[k]) for k in 3..K + 3) for m in 1..M + 1, n in 2..N + 2
tune:
  shapes:
    - {M: 13, N: 41, K: 35}
