# A prime length is a convolution in global memory. The gain goes by value.
# parameters: size=32
name: prime
sizes: {B: 3, N: 101}
inputs: {X: 'c64[B, N]', gain: c64}
outputs: {Y: 'c64[B, N]'}
compute: Y[b, j] = Y[b, j] + gain * dft(X[b, j] for j)
