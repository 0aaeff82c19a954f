# A transposed convolution with a stride of 2, which doubles an image's height and width.
# The filter keeps every second tap. copt makes a plain convolution of each of the four phases.
name: transposed_conv
sizes:
  C: 64
  K: 64
  H: any
  W: any
inputs:
  X: f32[C, H, W] pad(0)
  F: f32[C, K, 4, 4]
outputs:
  Y: f32[K, 2 * H, 2 * W]
compute: |
  Y[k, p, q] = sum(X[c, (p + 1 - r) // 2, (q + 1 - s) // 2] * F[c, k, r, s]
                   for c, r, s if (p + 1 - r) % 2 == 0 and (q + 1 - s) % 2 == 0)
tune:
  shapes:
    - {H: 28, W: 28}
