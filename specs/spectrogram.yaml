# The power spectra of overlapping, windowed frames of a real signal, in one pass.
# The window's extent gives the transform's length, and the output keeps the results up to the
# middle: those past it only mirror them.
name: spectrogram
sizes:
  T: any
  N: 512
  hop: 128
inputs:
  x: f32[T * hop + N - hop]
  window: f32[N]
outputs:
  P: f32[T, N // 2 + 1]
compute: |
  S[t, j] = dft(x[t * hop + j] * window[j] for j) for t in 0..T
  P[t, j] = abs(S[t, j]) ** 2
tune:
  shapes:
    - {T: 256}
