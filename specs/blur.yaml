# A 3 x 3 box blur in two stages, across and then down.
# The first stage is given its ranges, or x would run over all of the image's columns and read past
# the last. Whether `across` is stored, kept in tiles or recomputed is copt's choice.
name: blur
sizes:
  H: any
  W: any
inputs:
  image: f32[H + 2, W + 2]
outputs:
  blurred: f32[H, W]
compute: |
  across[y, x] = image[y, x] + image[y, x + 1] + image[y, x + 2] for y in 0..H + 2, x in 0..W
  blurred[y, x] = (across[y, x] + across[y + 1, x] + across[y + 2, x]) * (1 / 9)
tune:
  shapes:
    - {H: 2048, W: 3072}
