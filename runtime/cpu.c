#include "runtime/cpu.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#if defined(__x86_64__)
#include <cpuid.h>
#include <sys/syscall.h>
#include <unistd.h>
#elif defined(__aarch64__)
#include <sys/auxv.h>
#endif

enum {
    LEAF1_ECX,
    LEAF7_EBX,
    LEAF7_ECX,
    LEAF7_EDX,
    LEAF7_1_EAX,
    EXTENDED1_ECX,
    HWCAP,
    HWCAP2,
    WORD_COUNT
};

static const copt_cpu_feature feature_table[] = {
    {"sse3", LEAF1_ECX, 0, COPT_CPU_SSE3, 0},
    {"ssse3", LEAF1_ECX, 9, COPT_CPU_SSSE3, COPT_CPU_SSE3},
    {"sse4.1", LEAF1_ECX, 19, COPT_CPU_SSE4_1, COPT_CPU_SSSE3},
    {"popcnt", LEAF1_ECX, 23, COPT_CPU_POPCNT, 0},
    {"sse4.2", LEAF1_ECX, 20, COPT_CPU_SSE4_2, COPT_CPU_SSE4_1 | COPT_CPU_POPCNT},
    {"avx", LEAF1_ECX, 28, COPT_CPU_AVX, COPT_CPU_SSE4_2},
    {"avx2", LEAF7_EBX, 5, COPT_CPU_AVX2, COPT_CPU_AVX},
    {"fma", LEAF1_ECX, 12, COPT_CPU_FMA, COPT_CPU_AVX},
    {"f16c", LEAF1_ECX, 29, COPT_CPU_F16C, COPT_CPU_AVX},
    {"bmi", LEAF7_EBX, 3, COPT_CPU_BMI, 0},
    {"bmi2", LEAF7_EBX, 8, COPT_CPU_BMI2, 0},
    {"lzcnt", EXTENDED1_ECX, 5, COPT_CPU_LZCNT, 0},
    {"movbe", LEAF1_ECX, 22, COPT_CPU_MOVBE, 0},
    /* These five come together or not at all, which leaves the Xeon Phi with AVX2. */
    {"avx512f", LEAF7_EBX, 16, COPT_CPU_AVX512F, COPT_CPU_LEVEL_4},
    {"avx512cd", LEAF7_EBX, 28, COPT_CPU_AVX512CD, COPT_CPU_AVX512F},
    {"avx512bw", LEAF7_EBX, 30, COPT_CPU_AVX512BW, COPT_CPU_AVX512F},
    {"avx512dq", LEAF7_EBX, 17, COPT_CPU_AVX512DQ, COPT_CPU_AVX512F},
    {"avx512vl", LEAF7_EBX, 31, COPT_CPU_AVX512VL, COPT_CPU_AVX512F},
    {"avx512vbmi", LEAF7_ECX, 1, COPT_CPU_AVX512VBMI, COPT_CPU_AVX512F},
    {"avx512vbmi2", LEAF7_ECX, 6, COPT_CPU_AVX512VBMI2, COPT_CPU_AVX512F},
    {"avx512vnni", LEAF7_ECX, 11, COPT_CPU_AVX512VNNI, COPT_CPU_AVX512F},
    {"avx512bf16", LEAF7_1_EAX, 5, COPT_CPU_AVX512BF16, COPT_CPU_AVX512F},
    {"avx512fp16", LEAF7_EDX, 23, COPT_CPU_AVX512FP16, COPT_CPU_AVX512F},
    {"avxvnni", LEAF7_1_EAX, 4, COPT_CPU_AVXVNNI, COPT_CPU_AVX2},
    {"amx-tile", LEAF7_EDX, 24, COPT_CPU_AMX_TILE, COPT_CPU_AVX512F},
    {"amx-int8", LEAF7_EDX, 25, COPT_CPU_AMX_INT8, COPT_CPU_AMX_TILE},
    {"amx-bf16", LEAF7_EDX, 22, COPT_CPU_AMX_BF16, COPT_CPU_AMX_TILE},
    {"dotprod", HWCAP, 20, COPT_CPU_DOTPROD, 0},
    {"fullfp16", HWCAP, 10, COPT_CPU_FULLFP16, 0},
    {"bf16", HWCAP2, 14, COPT_CPU_BF16, 0},
    {"i8mm", HWCAP2, 13, COPT_CPU_I8MM, 0},
    {"", 0, 0, 0, 0},
};

COPT_WEAK const copt_cpu_feature *copt_cpu_feature_table(void) {
    return feature_table;
}

COPT_WEAK uint64_t copt_cpu_usable(uint64_t features) {
    for (uint64_t before = 0; before != features;) {
        before = features;
        for (const copt_cpu_feature *f = feature_table; f->bit; f++) {
            if (f->needs & ~features) {
                features &= ~f->bit;
            }
        }
    }
    return features;
}

#if defined(__x86_64__)
/* The features whose registers the system does not save. */
static uint64_t disabled_features(uint32_t leaf1_ecx) {
    enum { HAS_XGETBV = 1 << 27, YMM_STATE = 0x6, ZMM_STATE = 0xe0, TILE_STATE = 0x60000 };
    uint32_t saved = 0;
    if (leaf1_ecx & HAS_XGETBV) {
        __asm__ volatile("xgetbv" : "=a"(saved) : "c"(0) : "edx");
    }
    return (~saved & YMM_STATE ? COPT_CPU_AVX : 0) | (~saved & ZMM_STATE ? COPT_CPU_AVX512F : 0) |
           (~saved & TILE_STATE ? COPT_CPU_AMX_TILE : 0);
}
#endif

/* Gives the features to leave out whatever the words say. */
static uint64_t read_words(uint32_t words[WORD_COUNT]) {
#if defined(__x86_64__)
    uint32_t unused = 0;
    uint32_t last_subleaf = 0;
    __get_cpuid(1, &unused, &unused, &words[LEAF1_ECX], &unused);
    __get_cpuid(0x80000001, &unused, &unused, &words[EXTENDED1_ECX], &unused);
    __get_cpuid_count(7, 0, &last_subleaf, &words[LEAF7_EBX], &words[LEAF7_ECX], &words[LEAF7_EDX]);
    if (last_subleaf >= 1) {
        __get_cpuid_count(7, 1, &words[LEAF7_1_EAX], &unused, &unused, &unused);
    }
    return disabled_features(words[LEAF1_ECX]);
#elif defined(__aarch64__)
    words[HWCAP] = (uint32_t)getauxval(AT_HWCAP);
    words[HWCAP2] = (uint32_t)getauxval(AT_HWCAP2);
    return 0;
#else
#error "copt runs on x86-64 and AArch64"
#endif
}

static uint64_t allowed_features(void) {
    static const struct {
        char name[16];
        uint64_t features;
    } caps[] = {
        {"x86-64", 0},
        {"x86-64-v2", COPT_CPU_LEVEL_2},
        {"x86-64-v3", COPT_CPU_LEVEL_3},
        {"x86-64-v4", COPT_CPU_LEVEL_4},
        {"aarch64", 0},
    };
    const char *cap = getenv("COPT_CPU");
    for (size_t i = 0; cap && i < sizeof caps / sizeof caps[0]; i++) {
        if (strcmp(cap, caps[i].name) == 0) {
            return caps[i].features;
        }
    }
    return UINT64_MAX;
}

static __attribute__((noinline)) uint64_t detect_features(void) {
    uint32_t words[WORD_COUNT] = {0};
    uint64_t disabled = read_words(words);
    uint64_t features = 0;
    for (const copt_cpu_feature *f = feature_table; f->bit; f++) {
        if (words[f->word] >> f->place & 1) {
            features |= f->bit;
        }
    }
    return copt_cpu_usable(features & ~disabled & allowed_features());
}

COPT_WEAK uint64_t copt_cpu_features(void) {
    /* Threads that race here all store the same value. */
    static _Atomic uint64_t cache;
    const uint64_t known = UINT64_C(1) << 63;
    uint64_t features = atomic_load_explicit(&cache, memory_order_relaxed);
    if (!features) {
        features = detect_features() | known;
        atomic_store_explicit(&cache, features, memory_order_relaxed);
    }
    return features & ~known;
}

static uint32_t read_identity(void) {
#if defined(__x86_64__)
    uint32_t name = 0;
    uint32_t signature = 0;
    uint32_t unused = 0;
    __get_cpuid(0, &unused, &name, &unused, &unused);
    __get_cpuid(1, &signature, &unused, &unused, &unused);
    uint32_t family = (signature >> 8 & 0xf) + (signature >> 20 & 0xff);
    uint32_t model = (signature >> 4 & 0xf) | (signature >> 12 & 0xf0);
    uint32_t maker = name == signature_INTEL_ebx ? COPT_CPU_INTEL : COPT_CPU_AMD;
    bool is_known = name == signature_INTEL_ebx || name == signature_AMD_ebx;
    return is_known ? maker << 24 | family << 8 | model : 0;
#else
    enum { MAY_READ_ID_REGISTERS = 1 << 11 };
    uint64_t id = 0;
    if (getauxval(AT_HWCAP) & MAY_READ_ID_REGISTERS) {
        __asm__ volatile("mrs %0, midr_el1" : "=r"(id));
    }
    return (uint32_t)((id & 0xff000000) | (id >> 4 & 0xfff));
#endif
}

COPT_WEAK uint32_t copt_cpu_identity(void) {
    /* Kept, since a guest traps at each cpuid, and a thread may move to another kind of core. */
    static _Atomic uint64_t cache;
    uint64_t known = atomic_load_explicit(&cache, memory_order_relaxed);
    if (!known) {
        known = (allowed_features() == UINT64_MAX ? read_identity() : 0) | UINT64_C(1) << 63;
        atomic_store_explicit(&cache, known, memory_order_relaxed);
    }
    return (uint32_t)known;
}

static int ask_for_tiles(void) {
#if defined(__x86_64__)
    enum { REQUEST_PERMISSION = 0x1023, TILE_DATA = 18 };
    return syscall(SYS_arch_prctl, REQUEST_PERMISSION, TILE_DATA) == 0;
#else
    return 0;
#endif
}

COPT_WEAK int copt_cpu_claim_tiles(void) {
    enum { UNASKED, REFUSED, GRANTED };
    static _Atomic int cache; /* a forked child inherits the permission along with it */
    int answer = atomic_load_explicit(&cache, memory_order_acquire);
    if (answer == UNASKED) {
        int callers_errno = errno;
        answer = copt_cpu_features() & COPT_CPU_AMX_TILE && ask_for_tiles() ? GRANTED : REFUSED;
        errno = callers_errno;
        atomic_store_explicit(&cache, answer, memory_order_release);
    }
    return answer == GRANTED;
}
