# Values of f16 and bf16, and the doubles at and beside their ties; N=65536 gives all.
# parameters: size=64 width=4 spread=1 rows=1 down=1
name: halves
sizes: {N: 1987}
outputs:
  narrow: f16[3, N]
  brain: bf16[3, N]
compute: |
  p[i] = 33 * i % 65536 for i in 0..N
  tie[i] = (bitcast(f16, p[i]) + bitcast(f16, p[i] + 1)) * 0.5
  narrow[d, i] = bitcast(f64, bitcast(i64, f64(tie[i])) + d - 1)
  brain[d, i] = bitcast(f32, (p[i] << 16) + 32767 + d)
