# A step of gradient descent with momentum and weight decay, in place and in one pass.
# The first statement reads the caller's weights, and the second the new velocity.
name: momentum
sizes:
  N: any
inputs:
  rate: f32
  gradient: f32[N]
outputs:
  velocity: f32[N]
  weight: f32[N]
compute: |
  velocity[i] = 0.875 * velocity[i] + gradient[i] + 0.125 * weight[i]
  weight[i] = weight[i] - rate * velocity[i]
tune:
  shapes:
    - {N: 1048576}
