# The price of a European call by Monte Carlo. normal(seed, p) is draw number p of a counter-based
# stream, so it is the same on every target and at any thread count, and no sample is ever stored.
name: option_price
sizes:
  P: any       # paths
inputs:
  seed: u64
  spot: f32
  strike: f32
  rate: f32
  volatility: f32
  years: f32
outputs:
  price: f32
compute: |
  drift = (rate - volatility ** 2 / 2) * years
  spread = volatility * sqrt(years)
  payoff[p] = max(spot * exp(drift + spread * normal(seed, p)) - strike, 0) for p in 0..P
  price = exp(-rate * years) * mean(payoff[p] for p)
tune:
  shapes:
    - {P: 4194304}
  data:
    spot: 100
    strike: 105
    rate: 0.03
    volatility: 0.2
    years: 1
