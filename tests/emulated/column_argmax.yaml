name: column_argmax
sizes: {M: any, N: any}
inputs:
  X: f32[M, N]
outputs:
  Y: i32[N]
compute: |
  Y[n] = argmax(X[m, n] for m)
