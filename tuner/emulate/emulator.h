/* What it takes to run code for a CPU that this is not: qemu-user, and lld to make a program. */
#pragma once

#include "gen/compile/target.h"

typedef struct {
    const char *qemu, *linker; /* programs */
    const char *guest;         /* the object of guest/main.c */
    uint64_t features;         /* the target's */
} emulator;

/* NULL if a tool is missing, or qemu lacks the target's instructions; `why_not` then says which. */
const emulator *emulator_find(arena *a, const target *t, const char *clang,
                              const char *runtime_folder, const char **why_not);
