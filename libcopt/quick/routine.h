/* Runs a plan's groups as a generated driver would, but from tables: compiling a driver costs more
 * than all the rest of a quick kernel. */
#pragma once

#include "gen/compile/compile.h"
#include "gen/plan/plan.h"
#include "libcopt/api/signature.h"
#include "runtime/profile.h"

/* A spec whose groups are compiled as part of a batch. */
typedef struct {
    const kernel *kernel;
    const plan *plan;
    const target *target;
    int threads;
    const object *objects; /* for each group, the names of its functions */
} batched_kernel;

typedef struct {
    const kernel *kernel; /* it has the plan's arrays, and no statements */
    const int *uses;      /* of each input and output, as a copt_operand has it */
    const int *slots;
    int slot_count;
    int step_count;
    copt_step *steps; /* whoever loads the groups sets their functions */
    int threads;
    bool on_device;
    copt_device_wish device;
    const char *description;
    copt_signature counted_as;
} routine;

/* `declared` is the kernel with the plan's arrays, and must live in `a`. Nothing else is kept. */
routine *routine_create(arena *a, const kernel *declared, const batched_kernel *k);

/* NAME or NAME_cl. Gives a status. */
int routine_run(const routine *r, entry_kind kind, const table_call *call);

/* NAME_variant. */
const char *routine_variant(const routine *r, const int64_t *sizes);
