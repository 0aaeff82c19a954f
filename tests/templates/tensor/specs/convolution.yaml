# Factors that are computed, padded and rounded, over several indices each.
name: k
sizes: {H: 9, W: 8, C: 10, K: 20}
inputs: {X: "f32[H, W, C] pad(0)", F: "i8[3, 3, C, K]"}
outputs: {Y: "f16[H, W, K]"}
compute: Y[h, w, k] = sum(max(X[h + r - 1, w + s - 1, c], 0) * F[r, s, c, k] for r, s, c)
numerics: {multiply: bf16}
