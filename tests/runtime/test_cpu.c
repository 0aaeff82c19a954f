#include "runtime/cpu.h"

#include <criterion/criterion.h>
#include <stdlib.h>

Test(cpu, every_feature_has_a_bit_and_a_source_of_its_own) {
    for (const copt_cpu_feature *f = copt_cpu_feature_table(); f->bit; f++) {
        cr_expect_eq(__builtin_popcountll(f->bit), 1);
        for (const copt_cpu_feature *other = f + 1; other->bit; other++) {
            cr_expect_neq(f->bit, other->bit);
            cr_expect(f->word != other->word || f->place != other->place, "%s", f->name);
        }
    }
}

Test(cpu, a_feature_counts_only_with_all_that_it_builds_on) {
    cr_expect_eq(copt_cpu_usable(COPT_CPU_LEVEL_4), COPT_CPU_LEVEL_4);
    cr_expect_eq(copt_cpu_usable(COPT_CPU_LEVEL_4 & ~COPT_CPU_AVX512BW), COPT_CPU_LEVEL_3);
    cr_expect_eq(copt_cpu_usable(COPT_CPU_LEVEL_2 | COPT_CPU_AVX2 | COPT_CPU_FMA),
                 COPT_CPU_LEVEL_2);
}

#if defined(__x86_64__)
static void expect_as_the_compiler_finds(uint64_t bit, int supported) {
    cr_expect_eq((copt_cpu_features() & bit) != 0, supported != 0);
}

Test(cpu, an_unknown_cap_leaves_what_the_cpu_has) {
    setenv("COPT_CPU", "pentium", 1);
    expect_as_the_compiler_finds(COPT_CPU_SSE4_2, __builtin_cpu_supports("sse4.2"));
    expect_as_the_compiler_finds(COPT_CPU_AVX2, __builtin_cpu_supports("avx2"));
    expect_as_the_compiler_finds(COPT_CPU_FMA, __builtin_cpu_supports("fma"));
    expect_as_the_compiler_finds(COPT_CPU_BMI2, __builtin_cpu_supports("bmi2"));
    expect_as_the_compiler_finds(COPT_CPU_AVX512VL, __builtin_cpu_supports("avx512vl"));
}

Test(cpu, tiles_are_refused_where_the_features_lack_them) {
    setenv("COPT_CPU", "x86-64-v4", 1);
    cr_expect_not(copt_cpu_claim_tiles());
}

Test(cpu, the_environment_caps_the_features) {
    setenv("COPT_CPU", "x86-64-v2", 1);
    cr_expect_eq(copt_cpu_features() & ~COPT_CPU_LEVEL_2, 0);
    expect_as_the_compiler_finds(COPT_CPU_SSE4_2, __builtin_cpu_supports("sse4.2"));
}
#endif
