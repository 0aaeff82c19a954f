# Two levels of reductions, with outputs for each element and for each row.
# parameters: size=32 team=16 layout=along width=4 unroll=4 split=0 finish=apart
name: softmax_and_place
sizes: {M: any, N: any}
inputs:
  X: f32[M, N]
outputs:
  Y: f32[M, N]
  place: i32[M]
compute: |
  top[m] = max(X[m, n] for n)
  e[m, n] = exp(X[m, n] - top[m])
  Y[m, n] = e[m, n] / sum(e[m, k] for k)
  place[m] = argmax(e[m, n] for n)
tune:
  shapes:
    - {M: 5, N: 132}
