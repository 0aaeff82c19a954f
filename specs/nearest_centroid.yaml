# The assignment step of k-means: the nearest of K centroids for each of N points.
# Reductions nest. Only the labels are asked for, so the N x K distances need not be stored.
name: nearest_centroid
sizes:
  N: any
  K: any
  D: any
inputs:
  points: f32[N, D]
  centroids: f32[K, D]
outputs:
  label: i32[N]
compute: |
  label[i] = argmin(sum((points[i, d] - centroids[c, d]) ** 2 for d) for c)
tune:
  shapes:
    - {N: 32768, K: 64, D: 16}
