# A sentence's first states: each token's vector plus its place's, through a layer norm.
name: embed
sizes:
  T: any
  V: any
  E: 384
inputs:
  token: i32[T]
  words: f32[V, E]
  places: f32[T, E]
  segment: f32[E]
  gain: f32[E]
  shift: f32[E]
outputs:
  Y: f32[T, E]
compute: |
  a[t, e] = words[token[t], e] + places[t, e] + segment[e]
  centre[t] = mean(a[t, e] for e)
  scale[t] = rsqrt(var(a[t, e] for e) + 1e-12)
  Y[t, e] = (a[t, e] - centre[t]) * scale[t] * gain[e] + shift[e]
tune:
  shapes:
    - {T: any, V: any}
