# Scalars that feed one another, long enough for several pieces and ways.
name: moments
sizes: {N: any}
inputs:
  x: f32[N]
outputs:
  spread: f32
  place: i64
compute: |
  spread = var(x[i] for i)
  place = argmax(abs(x[i] - spread) for i)
numerics: {deterministic: true}
tune:
  shapes:
    - {N: 150001}
