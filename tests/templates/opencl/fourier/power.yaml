# Real terms under a window, and half of the results, in local memory.
# parameters: size=32 rounds=2
name: power
sizes: {B: 5, N: 256}
inputs: {X: 'f32[B, N]', w: 'f32[N]'}
outputs: {P: 'f32[B, N // 2 + 1]'}
compute: P[b, j] = abs(dft(X[b, j] * w[j] for j)) ** 2
