# A strided read that repeats for each centroid, and so is transposed once.
name: nested
sizes: {N: any}
inputs:
  points: f32[N, 13]
  centroids: f32[7, 13]
outputs:
  label: i32[N]
compute: label[i] = argmin(sum((points[i, d] - centroids[c, d]) ** 2 for d) for c)
