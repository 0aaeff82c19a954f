# A separable blur of a u8 image with a clamped edge, through a narrow temporary.
name: bytes
sizes: {H: any, W: any}
inputs:
  image: u8[H, W] clamp
outputs:
  smooth: u8[H, W]
compute: |
  across[y, x] = u16(image[y - 2, x - 2] + 4 * image[y - 2, x - 1] + 6 * image[y - 2, x]
                     + 4 * image[y - 2, x + 1] + image[y - 2, x + 2]) for y in 0..H + 4, x in 0..W
  smooth[y, x] = (across[y, x] + 4 * across[y + 1, x] + 6 * across[y + 2, x]
                  + 4 * across[y + 3, x] + across[y + 4, x] + 128) >> 8
tune:
  shapes:
    - {H: 71, W: 277}
