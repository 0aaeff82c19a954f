# A true convolution, dilated and strided, in groups, with gaps in the output's rows.
name: flipped
sizes: {G: any, C: any, H: any, W: any, K: any, P: H // 2 + 1, Q: W // 3 + 2}
inputs:
  X: f64[G, C, H + 1, W + 1] mirror
  F: f64[G, 4, 5, K, C]
outputs:
  Y: f64[G, K, P, Q] strides(K * P * (Q + 3), P * (Q + 3), Q + 3, 1)
compute: |
  Y[g, k, p, q] = sum(X[g, c, 2 * p - r, 3 * q - 2 * s + 4] * F[g, r, s, k, c] for r, s, c)
tune:
  shapes:
    - {G: 2, C: 5, H: 8, W: 40, K: 7}
