# One factor is read in place from an offset, and the other is transposed by packing.
name: k
sizes: {M: 70, N: 77, K: 100}
inputs: {A: "f32[M + 1, K + 4]", B: "f32[K, N]"}
outputs: {C: "f32[M, N]"}
compute: C[m, n] = sum(A[m + 1, k + 4] * B[k, n] for k)
numerics: {multiply: tf32}
