name: reductions
inputs:
  x: f32[67] pad(-inf)
  limits: i64[2]
outputs:
  largest: f32
  place: i64
  spread: f32
  pooled: f32[67]
  below: u8[67]
compute: |
  largest = max(x[i] for i)
  place = argmax(x[i] for i)
  spread = var(x[i] for i in 0..66)
  pooled[i] = max(x[i + r] for r in -1..2)
  below[i] = i + limits[0] < limits[1]
