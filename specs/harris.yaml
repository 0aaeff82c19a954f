# The Harris corner response: gradients, their products summed over 3 x 3, and a score.
# Each stage reads its neighbours from the one before, so each is a little smaller. Write the stages
# one by one, with no thought for how they will be fused.
name: harris
sizes:
  H: any
  W: any
inputs:
  image: f32[H + 4, W + 4]
outputs:
  response: f32[H, W]
compute: |
  gx[y, x] = (image[y, x + 2] - image[y, x] + 2 * (image[y + 1, x + 2] - image[y + 1, x])
              + image[y + 2, x + 2] - image[y + 2, x]) for y in 0..H + 2, x in 0..W + 2
  gy[y, x] = (image[y + 2, x] - image[y, x] + 2 * (image[y + 2, x + 1] - image[y, x + 1])
              + image[y + 2, x + 2] - image[y, x + 2]) for y in 0..H + 2, x in 0..W + 2
  xx[y, x] = gx[y, x] * gx[y, x]
  yy[y, x] = gy[y, x] * gy[y, x]
  xy[y, x] = gx[y, x] * gy[y, x]
  sxx[y, x] = sum(xx[y + r, x + s] for r in 0..3, s in 0..3) for y in 0..H, x in 0..W
  syy[y, x] = sum(yy[y + r, x + s] for r in 0..3, s in 0..3) for y in 0..H, x in 0..W
  sxy[y, x] = sum(xy[y + r, x + s] for r in 0..3, s in 0..3) for y in 0..H, x in 0..W
  response[y, x] = sxx[y, x] * syy[y, x] - sxy[y, x] ** 2 - 0.04 * (sxx[y, x] + syy[y, x]) ** 2
tune:
  shapes:
    - {H: 1536, W: 2560}
