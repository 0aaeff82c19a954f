# Matrix times vector. Dead lanes of the tail would add exp(0) if they were not cleared.
name: vector_product
sizes: {M: any, K: any}
inputs:
  A: f32[M, K]
  x: f32[K]
outputs:
  y: f32[M]
compute: y[m] = sum(exp(A[m, k]) * (x[k] + 1) for k)
