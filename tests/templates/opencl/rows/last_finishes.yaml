# Cut rows of two levels, finished by their last work-group, with states of 4 and of 8 bytes.
# parameters: size=32 team=16 layout=along width=4 unroll=1 split=8 finish=last
name: spread
sizes: {M: any, N: any}
inputs:
  X: f32[M, N]
outputs:
  spread: f32[M]
  place: i32[M]
compute: |
  centre[m] = mean(X[m, n] for n)
  spread[m] = sum(abs(X[m, n] - centre[m]) for n)
  place[m] = argmax(X[m, n] * centre[m] for n)
tune:
  shapes:
    - {M: 3, N: 260}
