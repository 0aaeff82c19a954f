# A batch of images, from one plane for each channel to the channels of a pixel side by side.
# Any permutation of any number of subscripts is written the same way.
name: nchw_to_nhwc
sizes:
  N: any
  C: any
  H: any
  W: any
inputs:
  X: f32[N, C, H, W]
outputs:
  Y: f32[N, H, W, C]
compute: |
  Y[n, h, w, c] = X[n, c, h, w]
tune:
  shapes:
    - {N: 8, C: 64, H: 112, W: 112}
