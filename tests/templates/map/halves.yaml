# Values of f16 and bf16, and those at and beside their ties in each wider type; N=65536 gives all.
name: halves
sizes: {N: 1987}
outputs:
  wide: f32[2, N]
  f16_of_f32: f16[3, N]
  f16_of_f64: f16[3, N]
  bf16_of_f32: bf16[3, N]
  bf16_of_f64: bf16[3, N]
  bf16_of_i32: bf16[3, N]
  bf16_of_u32: bf16[3, N]
  bf16_of_i64: bf16[3, N]
  bf16_of_u64: bf16[3, N]
  f16_of_i32: f16[3, N]
compute: |
  p[i] = 33 * i % 65536 for i in 0..N
  wide[k, i] = where(k == 0, bitcast(f16, p[i]), bitcast(bf16, p[i]))
  tie[i] = (bitcast(f16, p[i]) + bitcast(f16, p[i] + 1)) * 0.5 for i in 0..N
  f16_of_f32[d, i] = bitcast(f32, bitcast(i32, tie[i]) + i32(d - 1))
  f16_of_f64[d, i] = bitcast(f64, bitcast(i64, f64(tie[i])) + d - 1)
  bf16_of_f32[d, i] = bitcast(f32, (p[i] << 16) + 32767 + d)
  bf16_of_f64[d, i] = bitcast(f64, bitcast(i64, f64(bitcast(f32, (p[i] << 16) + 32768))) + d - 1)
  whole[d, i] = ((2 * (p[i] // 64) - 1023) << (p[i] % 64)) + d - 1 for d in 0..3, i in 0..N
  bf16_of_i32[d, i] = bitcast(i32, whole[d, i])
  bf16_of_u32[d, i] = bitcast(u32, whole[d, i])
  bf16_of_i64[d, i] = whole[d, i]
  bf16_of_u64[d, i] = bitcast(u64, whole[d, i])
  f16_of_i32[d, i] = i32(p[i] - 32768) * 2 + i32(d)
