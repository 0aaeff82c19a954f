# parameters: size=16
name: heat
sizes: {B: 2, T: any, N: any}
outputs:
  u: f32[B, T, N] pad(0)
compute: u[b, t, i] = (u[b, t - 1, i - 1] + 2 * u[b, t - 1, i] + u[b, t - 1, i + 1]) / 4 for t in 1..T forward
tune:
  shapes: [{T: 6, N: 70}]
