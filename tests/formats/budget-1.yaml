copt-budget: 1
machine: "AMD EPYC 25 1, caches 32K/512K/32768K"
limits:
  - {kernel: scale, shape: N=100, threads: 1, caches: warm, seconds: 1.984e-08}
