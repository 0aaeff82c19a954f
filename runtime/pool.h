/* copt's own threads. They start when first needed, and end when the runtime is unloaded. */
#pragma once

#include "runtime/runtime.h"

#include <stdbool.h>

/* Tasks `first` to `end - 1` of one parallel loop. */
typedef struct {
    copt_task task;
    const void *context;
    int64_t first, end;
} copt_range;

/* Runs the range as a copt_parallel does, on no more threads than it has tasks. False, with
 * nothing done, while another caller has the pool. */
bool copt_pool_try(int threads, const copt_range *range) COPT_INNER(copt_pool_try);
