# Along the outer dimension, with gaps between the rows.
name: columns
sizes: {N: 40, W: any}
inputs: {X: 'c64[N, W] strides(W + 3, 1)'}
outputs: {Y: 'c64[N, W]'}
compute: Y[j, w] = dft(X[j, w] for j)
