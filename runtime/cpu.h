/* The CPU features that generated code may use, and which of them this process has. */
#pragma once

#include "runtime/linkage.h"

#include <stdint.h>

/* Generated drivers hold these bits, so they never change. SSE2 and NEON are the baselines.
 * Drivers keep a number of their own in bits 36 to 47. */
#define COPT_CPU_SSE3 (UINT64_C(1) << 0)
#define COPT_CPU_SSSE3 (UINT64_C(1) << 1)
#define COPT_CPU_SSE4_1 (UINT64_C(1) << 2)
#define COPT_CPU_POPCNT (UINT64_C(1) << 3)
#define COPT_CPU_SSE4_2 (UINT64_C(1) << 4)
#define COPT_CPU_AVX (UINT64_C(1) << 5)
#define COPT_CPU_AVX2 (UINT64_C(1) << 6)
#define COPT_CPU_FMA (UINT64_C(1) << 7)
#define COPT_CPU_F16C (UINT64_C(1) << 8)
#define COPT_CPU_BMI (UINT64_C(1) << 9)
#define COPT_CPU_BMI2 (UINT64_C(1) << 10)
#define COPT_CPU_LZCNT (UINT64_C(1) << 11)
#define COPT_CPU_MOVBE (UINT64_C(1) << 12)
#define COPT_CPU_AVX512F (UINT64_C(1) << 13)
#define COPT_CPU_AVX512CD (UINT64_C(1) << 14)
#define COPT_CPU_AVX512BW (UINT64_C(1) << 15)
#define COPT_CPU_AVX512DQ (UINT64_C(1) << 16)
#define COPT_CPU_AVX512VL (UINT64_C(1) << 17)
#define COPT_CPU_AVX512VBMI (UINT64_C(1) << 18)
#define COPT_CPU_AVX512VBMI2 (UINT64_C(1) << 19)
#define COPT_CPU_AVX512VNNI (UINT64_C(1) << 20)
#define COPT_CPU_AVX512BF16 (UINT64_C(1) << 21)
#define COPT_CPU_AVX512FP16 (UINT64_C(1) << 22)
#define COPT_CPU_AVXVNNI (UINT64_C(1) << 23)
/* Tiles also need copt_cpu_claim_tiles. LLVM never adds them by itself. */
#define COPT_CPU_AMX_TILE (UINT64_C(1) << 24)
#define COPT_CPU_AMX_INT8 (UINT64_C(1) << 25)
#define COPT_CPU_AMX_BF16 (UINT64_C(1) << 26)

#define COPT_CPU_DOTPROD (UINT64_C(1) << 48)
#define COPT_CPU_FULLFP16 (UINT64_C(1) << 49)
#define COPT_CPU_BF16 (UINT64_C(1) << 50)
#define COPT_CPU_I8MM (UINT64_C(1) << 51)
#define COPT_CPU_ALL_AARCH64 (UINT64_C(0x7fff) << 48)

#define COPT_CPU_LEVEL_2                                                                           \
    (COPT_CPU_SSE3 | COPT_CPU_SSSE3 | COPT_CPU_SSE4_1 | COPT_CPU_POPCNT | COPT_CPU_SSE4_2)
#define COPT_CPU_LEVEL_3                                                                           \
    (COPT_CPU_LEVEL_2 | COPT_CPU_AVX | COPT_CPU_AVX2 | COPT_CPU_FMA | COPT_CPU_F16C |              \
     COPT_CPU_BMI | COPT_CPU_BMI2 | COPT_CPU_LZCNT | COPT_CPU_MOVBE)
#define COPT_CPU_LEVEL_4                                                                           \
    (COPT_CPU_LEVEL_3 | COPT_CPU_AVX512F | COPT_CPU_AVX512CD | COPT_CPU_AVX512BW |                 \
     COPT_CPU_AVX512DQ | COPT_CPU_AVX512VL)

typedef struct {
    char name[12]; /* LLVM's; empty in the row that ends the table */
    uint8_t word;  /* the cpuid register or auxiliary-vector entry that reports it */
    uint8_t place; /* and the bit there */
    uint64_t bit;
    uint64_t needs; /* features that the compiler or the templates take it to imply */
} copt_cpu_feature;

/* Those of every architecture. */
const copt_cpu_feature *copt_cpu_feature_table(void) COPT_INNER(copt_cpu_feature_table);

/* `features`, less each one that needs another that is not among them. */
uint64_t copt_cpu_usable(uint64_t features) COPT_INNER(copt_cpu_usable);

/* What the CPU has and the system has enabled, found once. The environment variable COPT_CPU caps
 * it: x86-64, x86-64-v2, x86-64-v3, x86-64-v4 or aarch64. Any other value is ignored. */
uint64_t copt_cpu_features(void) COPT_INNER(copt_cpu_features);

enum { COPT_CPU_INTEL = 1, COPT_CPU_AMD = 2 };

/* The maker in the top byte: one of the above, or Arm's implementer code. Below it, x86's family
 * and model, a byte each, or Arm's part number. 0 if it is unknown, or COPT_CPU sets a cap. */
uint32_t copt_cpu_identity(void) COPT_INNER(copt_cpu_identity);

/* Nonzero if every thread of the process may use AMX's tiles. Linux must be asked once, and then
 * refuses signal stacks that are too small for them, so only kernels with tiles call this. */
int copt_cpu_claim_tiles(void) COPT_INNER(copt_cpu_claim_tiles);
