# Integer arithmetic that wraps, and ranges that depend on another index.
# parameters: size=16
name: integers
sizes: {N: any}
inputs:
  a: i32[N]
  b: i32[N]
  x: f32[N]
outputs:
  wrapped: i32[N]
  rest: f32[N]
  below: i64[N]
compute: |
  wrapped[i] = (a[i] * b[i] - abs(a[i])) ^ (a[i] // b[i]) ^ (a[i] % b[i]) ^ (a[i] << (b[i] & 63))
  rest[i] = max(x[i] % 0.75, sigmoid(x[i]))
  below[i] = sum(i64(a[j]) * b[i] for j in 0..i)
tune:
  shapes:
    - {N: 67}
