# A circular convolution by spectra: each row is filtered by the frequency response H.
# The product joins the first transform, and the scale of `idft` the second.
name: fft_filter
sizes:
  B: any
  N: 4096
inputs:
  X: c64[B, N]
  H: c64[N]
outputs:
  Y: c64[B, N]
compute: |
  S[b, j] = dft(X[b, j] for j) * H[j]
  Y[b, j] = idft(S[b, j] for j)
tune:
  shapes:
    - {B: 8}
