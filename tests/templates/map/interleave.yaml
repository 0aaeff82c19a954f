# Planes into pixels, with a cast that saturates.
name: interleave
sizes: {N: any}
inputs:
  planes: f32[3, N]
outputs:
  pixels: u8[N, 3]
compute: pixels[i, c] = planes[c, i] * 255
