name: recurrent_layer
sizes: {B: 3, T: 12, H: 45}
inputs:
  W: f32[H, H]
  x: f32[B, T, H]
  length: i32[B]
outputs:
  h: f32[B, T, H] pad(0)
compute: h[b, t, i] = tanh(x[b, t, i] + sum(W[i, j] * h[b, t - 1, j] for j) / 4) for t in 0..min(length[b], T) forward
