# A batch of Fourier transforms: fft(B, X, Y), as numpy.fft.fft(X) gives it.
# c64 is a pair of f32. `dft` keeps its index, which counts terms on the right and results on the left.
name: fft
sizes:
  B: any
  N: 1024
inputs:
  X: c64[B, N]
outputs:
  Y: c64[B, N]
compute: |
  Y[b, j] = dft(X[b, j] for j)
tune:
  shapes:
    - {B: 16}
