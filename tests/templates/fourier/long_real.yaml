# Threads may share each row, through every phase of a real transform by convolution.
name: long_real
sizes: {B: 2, N: 4106}
inputs: {X: 'f32[B, N]'}
outputs: {Y: 'c64[B, N - 5]'}
compute: Y[b, j] = dft(X[b, j] for j)
