# Three dimensions of integers, written only in part, with a stride that comes at the call.
name: volume
sizes: {C: any, D: any, H: any, W: any, K: any, STRIDE: any}
inputs:
  X: u8[C, D + 1, H + 1, W + 1] wrap
  F: i8[K, C, 2, 3, 3]
outputs:
  Y: i32[K, D, H, W]
compute: |
  Y[k, o, p, q] = (sum(X[c, o + t, p + r - 1, STRIDE * q + s] * F[k, c, t, r, s] for c, t, r, s)
                   + o) for p in 1..H
tune:
  shapes:
    - {C: 3, D: 3, H: 6, W: 11, K: 9, STRIDE: 1}
