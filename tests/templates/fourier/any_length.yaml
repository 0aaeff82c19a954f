# The length is known only at the call.
name: any_length
sizes: {B: any, N: any}
inputs: {X: 'c64[B, N]'}
outputs: {Y: 'c64[B, N]'}
compute: Y[b, j] = dft(X[b, j] for j)
