# Lanes are rows, read and written in transposed squares, with a partial last tile.
name: short_rows
sizes: {B: any, N: 12}
inputs: {X: 'c64[B, N]', H: 'c64[N]'}
outputs: {Y: 'c64[B, N]'}
compute: Y[b, j] = idft(X[b, j] for j) * H[j]
