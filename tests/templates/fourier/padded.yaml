# Real terms with zeros added, and a band of results that passes the middle.
name: padded
sizes: {B: any, N: 50}
inputs: {X: 'f64[B, N] pad(0)'}
outputs: {Y: 'c128[B, 2 * N]'}
compute: Y[b, j] = dft(X[b, j] for j in 0..2 * N) for j in 7..2 * N - 3
