# A dense layer whose weights are reused from call to call. `packed` moves the work of laying them
# out for the CPU from every call to one call of dense_pack_W:
#
#   void *packed = malloc(dense_pack_W_size());
#   dense_pack_W(W, packed);
#   dense(M, X, packed, bias, Y);      for any M, any number of times
name: dense
sizes:
  M: any
  N: 3072
  K: 768
inputs:
  X: f32[M, K]
  W: f32[K, N] packed
  bias: f32[N]
outputs:
  Y: f32[M, N]
compute: |
  h[m, n] = sum(X[m, k] * W[k, n] for k) + bias[n]
  Y[m, n] = max(h[m, n], 0)
tune:
  shapes:
    - {M: 4}
    - {M: 128}
