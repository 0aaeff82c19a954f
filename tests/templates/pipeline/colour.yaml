# Channels last, a batch, and a mask as a temporary.
name: colour
sizes: {B: any, H: any, W: any, C: 3}
inputs:
  image: f32[B, H, W, C] pad(0)
outputs:
  grown: f32[B, H, W, C]
compute: |
  bright[b, y, x, c] = (exp(image[b, y - 1, x - 1, c]) > image[b, y, x, c] + 1.5
                        ) for b in 0..B, y in 0..H + 2, x in 0..W + 2, c in 0..C
  grown[b, y, x, c] = image[b, y, x, c] + sum(f32(bright[b, y + r, x + s, c]) for r in 0..3, s in 0..3)
tune:
  shapes:
    - {B: 2, H: 21, W: 135}
