# Lanes lie within the transform, whose factors do not fill whole vectors.
name: one_row
sizes: {N: 1260}
inputs: {x: 'c128[N]'}
outputs: {y: 'c128[N]'}
compute: y[j] = dft(x[j] for j)
