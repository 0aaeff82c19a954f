# A matrix-vector product whose weights are stored as bytes, with a scale for each block of 32.
# The formula unpacks and scales them inside the sum, so no f32 copy of the matrix ever exists, and
# the call reads a quarter of the memory.
name: matvec_i8
sizes:
  N: any
  B: any       # blocks in a row
  K: 32 * B
inputs:
  W: i8[N, K]
  scale: f32[N, B]
  x: f32[K]
outputs:
  y: f32[N]
compute: y[n] = sum(W[n, k] * scale[n, k // 32] * x[k] for k)
tune:
  shapes:
    - {N: 16384, B: 128}
