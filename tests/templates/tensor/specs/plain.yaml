# Read in place, one factor along the depth and one across it; edges on every side.
name: k
sizes: {M: 100, N: 136, K: 200}
inputs: {A: "bf16[M, K]", B: "bf16[K, N]", bias: "f32[N]"}
outputs: {C: "bf16[M, N]"}
compute: C[m, n] = max(sum(A[m, k] * B[k, n] for k) + bias[n], 0)
