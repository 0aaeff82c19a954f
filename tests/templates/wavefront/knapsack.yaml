name: knapsack
sizes: {N: any, W: any}
inputs:
  weight: u8[N]
  worth: i16[N]
outputs:
  best: i32[N + 1, W]
compute: |
  best[i, w] = max(best[i - 1, w],
      where(w >= weight[i - 1], best[i - 1, w - weight[i - 1]] + worth[i - 1], 0)) for i in 1..N + 1 forward
tune:
  shapes: [{N: 9, W: 301}]
