# A length that is cut in two, along the outer dimension.
# parameters: size=32 rounds=1
name: two_kernels
inputs: {X: 'c128[2400, 2]'}
outputs: {Y: 'c128[2400, 2]'}
compute: Y[j, w] = idft(X[j, w] for j)
