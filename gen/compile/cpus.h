/* The CPUs that LLVM can tune for, and the features of runtime/cpu.h that each one has. */
#pragma once

#include "gen/compile/target.h"

typedef struct {
    const char *name;
    const char *tuning; /* the name that LLVM's back end knows */
    architecture architecture;
    uint64_t features;
} cpu_model;

int cpu_models(arena *a, const cpu_model **models);
