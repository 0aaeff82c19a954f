# Integer work whose ranges fit lanes of 8 and 16 bits, beside some that only just does not.
name: narrow
sizes: {H: any, W: any}
inputs:
  a: u8[H, W] mirror
  b: i8[H, W] wrap
outputs:
  box: u8[H, W]
  spread: i16[H, W]
  mixed: i8[H, W]
compute: |
  box[y, x] = sum(a[y + r - 1, x + s - 1] for r in 0..3, s in 0..3) // 9
  spread[y, x] = max(b[y, x + s] for s in -2..3) * a[y, x] - abs(b[y, x]) % (a[y, x] >> 4)
  mixed[y, x] = where(a[y, x] > b[y, x], -b[y, x] // b[y, x + 1], (a[y, x] << 7) ^ 255)
tune:
  shapes:
    - {H: 5, W: 131}
