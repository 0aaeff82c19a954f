# The update step of k-means: each centroid moves to the mean of the points that carry its label.
# The mean counts only the points that pass the filter, so an empty cluster gives NaN.
name: kmeans_update
sizes:
  N: any
  K: any
  D: any
inputs:
  points: f32[N, D]
  label: i32[N]
outputs:
  centroids: f32[K, D]
compute: |
  centroids[c, d] = mean(points[i, d] for i if label[i] == c)
tune:
  shapes:
    - {N: 131072, K: 64, D: 32}
