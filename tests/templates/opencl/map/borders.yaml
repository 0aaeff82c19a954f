# A window over padded bytes, and a second output that reads the first.
# parameters: size=64 width=4 spread=1 rows=2 down=1
name: borders
sizes: {H: any, W: any}
inputs:
  image: u8[H, W] pad(3)
  gain: f32[W] clamp
outputs:
  brightest: u8[H, W]
  scaled: f32[H, W]
compute: |
  brightest[y, x] = max(image[y + r - 1, x + s - 1] for r in 0..3, s in 0..3)
  scaled[y, x] = brightest[y, x] * gain[x + 1] + scaled[y, x]
tune:
  shapes:
    - {H: 11, W: 44}
