# A two-dimensional transform is one along each index in turn.
name: fft2d
sizes:
  H: 256
  W: 256
inputs:
  X: c64[H, W]
outputs:
  Y: c64[H, W]
compute: |
  rows[i, j] = dft(X[i, j] for j)
  Y[i, j] = dft(rows[i, j] for i)
