#include "gen/compile/cpus.h"

#include "runtime/cpu.h"

#include <string.h>

#define CORE2 (COPT_CPU_SSE3 | COPT_CPU_SSSE3)
#define SANDY_BRIDGE (COPT_CPU_LEVEL_2 | COPT_CPU_AVX)
#define JAGUAR_AND_PILEDRIVER (SANDY_BRIDGE | COPT_CPU_F16C | COPT_CPU_BMI | COPT_CPU_LZCNT)
#define CASCADE_LAKE (COPT_CPU_LEVEL_4 | COPT_CPU_AVX512VNNI)
#define ICE_LAKE (CASCADE_LAKE | COPT_CPU_AVX512VBMI | COPT_CPU_AVX512VBMI2)
#define ZEN5 (ICE_LAKE | COPT_CPU_AVX512BF16 | COPT_CPU_AVXVNNI)
#define AMX (COPT_CPU_AMX_TILE | COPT_CPU_AMX_INT8 | COPT_CPU_AMX_BF16)
#define NEOVERSE_N1 (COPT_CPU_DOTPROD | COPT_CPU_FULLFP16)

/* "name=other" tunes as the other. */
static const struct {
    architecture architecture;
    uint64_t features;
    const char *names;
} families[] = {
    {ARCH_X86_64, 0, "x86-64=generic athlon-fx athlon64 k8 opteron"},
    {ARCH_X86_64, COPT_CPU_SSE3, "athlon64-sse3 k8-sse3 nocona opteron-sse3"},
    {ARCH_X86_64, COPT_CPU_SSE3 | COPT_CPU_POPCNT | COPT_CPU_LZCNT, "amdfam10 barcelona"},
    {ARCH_X86_64, CORE2, "core2"},
    {ARCH_X86_64, CORE2 | COPT_CPU_MOVBE, "atom bonnell"},
    {ARCH_X86_64, CORE2 | COPT_CPU_POPCNT | COPT_CPU_LZCNT, "btver1"},
    {ARCH_X86_64, CORE2 | COPT_CPU_SSE4_1, "penryn"},
    {ARCH_X86_64, COPT_CPU_LEVEL_2, "x86-64-v2=generic corei7 nehalem westmere"},
    {ARCH_X86_64, COPT_CPU_LEVEL_2 | COPT_CPU_MOVBE,
     "goldmont goldmont-plus silvermont slm tremont"},
    {ARCH_X86_64, SANDY_BRIDGE, "corei7-avx sandybridge"},
    {ARCH_X86_64, SANDY_BRIDGE | COPT_CPU_F16C, "core-avx-i ivybridge"},
    {ARCH_X86_64, SANDY_BRIDGE | COPT_CPU_LZCNT, "bdver1"},
    {ARCH_X86_64, JAGUAR_AND_PILEDRIVER | COPT_CPU_FMA, "bdver2 bdver3"},
    {ARCH_X86_64, JAGUAR_AND_PILEDRIVER | COPT_CPU_MOVBE, "btver2"},
    {ARCH_X86_64, COPT_CPU_LEVEL_3,
     "x86-64-v3=haswell bdver4 broadwell core-avx2 haswell knl knm skylake znver1 znver2 znver3"},
    {ARCH_X86_64, COPT_CPU_LEVEL_3 | COPT_CPU_AVXVNNI,
     "alderlake arrowlake arrowlake-s clearwaterforest gracemont grandridge lunarlake meteorlake "
     "pantherlake raptorlake sierraforest"},
    {ARCH_X86_64, COPT_CPU_LEVEL_4, "x86-64-v4=skylake-avx512 skx skylake-avx512"},
    {ARCH_X86_64, COPT_CPU_LEVEL_4 | COPT_CPU_AVX512VBMI, "cannonlake"},
    {ARCH_X86_64, CASCADE_LAKE, "cascadelake"},
    {ARCH_X86_64, CASCADE_LAKE | COPT_CPU_AVX512BF16, "cooperlake"},
    {ARCH_X86_64, ICE_LAKE, "icelake-client icelake-server rocketlake tigerlake"},
    {ARCH_X86_64, ICE_LAKE | COPT_CPU_AVX512BF16, "znver4"},
    {ARCH_X86_64, ZEN5, "znver5"},
    {ARCH_X86_64, ZEN5 | COPT_CPU_AVX512FP16 | AMX,
     "sapphirerapids emeraldrapids graniterapids graniterapids-d"},

    {ARCH_AARCH64, 0,
     "aarch64=generic apple-a7 apple-a10 cortex-a34 cortex-a35 cortex-a53 cortex-a57 cortex-a72 "
     "cortex-a73 exynos-m3 falkor kryo saphira thunderx thunderx2t99 thunderx3t110 thunderxt81 "
     "thunderxt83 thunderxt88"},
    {ARCH_AARCH64, COPT_CPU_FULLFP16, "a64fx apple-a11 apple-a12 carmel"},
    {ARCH_AARCH64, NEOVERSE_N1,
     "apple-a13 apple-a14 apple-m1=apple-a14 cortex-a55 cortex-a65 cortex-a65ae cortex-a75 "
     "cortex-a76 cortex-a76ae cortex-a77 cortex-a78 cortex-a78ae cortex-a78c cortex-r82 "
     "cortex-r82ae cortex-x1 cortex-x1c exynos-m4 exynos-m5 neoverse-e1 neoverse-n1 tsv110"},
    {ARCH_AARCH64, COPT_CPU_DOTPROD | COPT_CPU_BF16 | COPT_CPU_I8MM, "oryon-1"},
    {ARCH_AARCH64, NEOVERSE_N1 | COPT_CPU_BF16 | COPT_CPU_I8MM,
     "ampere1 ampere1a ampere1b apple-a15 apple-a16 apple-a17 apple-m2=apple-a15 "
     "apple-m3=apple-a16 apple-m4 cobalt-100=neoverse-n2 cortex-a510 cortex-a520 cortex-a520ae "
     "cortex-a710 cortex-a715 cortex-a720 cortex-a720ae cortex-a725 cortex-x2 cortex-x3 cortex-x4 "
     "cortex-x925 grace=neoverse-v2 neoverse-512tvb neoverse-n2 neoverse-n3 neoverse-v1 "
     "neoverse-v2 neoverse-v3 neoverse-v3ae"},
};

int cpu_models(arena *a, const cpu_model **models) {
    cpu_model *list = NULL;
    int count = 0;
    for (int i = 0; i < COUNT_OF(families); i++) {
        for (char *rest = arena_strdup(a, families[i].names); rest;) {
            char *tuning = strsep(&rest, " ");
            const char *name = strsep(&tuning, "=");
            ARENA_PUSH(a, list, count,
                       (cpu_model){name, tuning ? tuning : name, families[i].architecture,
                                   families[i].features});
        }
    }
    *models = list;
    return count;
}
