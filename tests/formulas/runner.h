/* Runs compiled groups and whole plans as the verifier's subjects. */
#pragma once

#include "gen/plan/plan.h"
#include "runtime/call.h"
#include "tuner/worker/worker.h"

/* The sizes and the scalar integer inputs of a call. */
bindings call_bindings(arena *a, const array *declared, int count, const int64_t *sizes,
                       void *const *arrays);

typedef struct {
    copt_entry entry;
    copt_scratch_size scratch_size; /* may be NULL */
    int threads;
    bool backwards;             /* tasks run one by one from the last, and not on the pool */
    const device_facts *device; /* or NULL */
    const kernel *kernel;
    arena *arena;
    verdict failure; /* on the device */
} group_runner;

/* Each gives 0, or RUN_OVERRUN if code wrote past its scratch memory or asked for too much. */
enum { RUN_OVERRUN = -99 };

int run_group(void *runner, const int64_t *sizes, void *const *arrays);

/* Runs a group's kernel with no template: each element gets a value that the reference allows. */
int interpret_group(void *group_kernel, const int64_t *sizes, void *const *arrays);

typedef struct {
    const plan *plan;
    int (*run)(void *runner, const int64_t *sizes, void *const *arrays);
    void **runners; /* the context of `run` for each group */
} plan_runner;

/* Temporaries start poisoned, and share memory as the plan's slots say. */
int run_plan(void *runner, const int64_t *sizes, void *const *arrays);
