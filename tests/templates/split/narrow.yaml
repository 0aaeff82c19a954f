# Three columns, folded into long rows, with a second pass that reads the first.
name: narrow
sizes: {N: any}
inputs:
  X: f32[N, 3]
outputs:
  spread: f32[3]
  place: i32[3]
compute: |
  spread[c] = var(X[i, c] for i)
  place[c] = argmax(X[i, c] - spread[c] for i)
tune:
  shapes:
    - {N: 30011}
