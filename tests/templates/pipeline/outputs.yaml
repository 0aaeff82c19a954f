# Column-major outputs of different sizes, one strided and one updated in place.
name: outputs
sizes: {H: any, W: any}
inputs:
  x: f32[H + 3, W + 3] colmajor
outputs:
  near: f32[H + 1, W] strides(1, H + 4)
  far: f32[H, W + 1] colmajor
compute: |
  t[i, j] = sigmoid(x[i, j]) * x[i + 1, j + 1] for i in 0..H + 2, j in 0..W + 2
  near[i, j] = t[i, j + 2] - t[i + 1, j]
  far[i, j] = far[i, j] + t[i + 2, j] * t[i, j + 1] for i in 0..H, j in 1..W + 1
tune:
  shapes:
    - {H: 150, W: 37}
