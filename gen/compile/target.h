/* What code is generated for (a target), and what it is tuned on (a machine). */
#pragma once

#include "base/diag.h"

typedef enum { ARCH_X86_64, ARCH_AARCH64 } architecture;

typedef struct {
    int index; /* as the user gave it; negative for the first GPU, else the first device */
    const char *vendor;
    int capability; /* of one of NVIDIA's cards, as in 90; else 0 */
    bool is_gpu, has_f64, has_fma;
    int64_t compute_units, max_work_group, max_work_items[3], local_bytes;
} device_facts;

typedef struct {
    const char *name; /* resolved, never "native"; resolving it again gives this same target */
    architecture architecture;
    const char *triple;
    const char *cpu;   /* LLVM's name, for scheduling */
    uint64_t features; /* bits of runtime/cpu.h: all that the code may use beyond the baseline */
    int feature_count; /* those and the baseline's, by LLVM's names: "sse2", "avx2", "neon" */
    const char **feature_names;
    int vector_bytes, vector_registers;
    const device_facts *device; /* NULL for a CPU; else the rest describes portable host code */
} target;

/* `native`, an x86-64 level or an LLVM CPU name, perhaps with features added or taken away, as in
 * "znver3+avxvnni+nobmi2"; or an OpenCL target of device.h. An unknown one is FAULT_USAGE. */
const target *target_resolve(arena *a, const char *name, diag *d);

/* The baseline that every CPU of the architecture runs. */
const target *target_portable(arena *a, architecture arch);

bool target_runs_here(const target *t);

typedef struct {
    const char *name;                     /* identifies the hardware in stored measurements */
    int cores;                            /* that this process may use */
    int threads;                          /* to tune for */
    int64_t l1_bytes, l2_bytes, l3_bytes; /* data caches, as one core sees them */
    int line_bytes;
} machine;
