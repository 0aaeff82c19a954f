/* Keeps each of the pool's workers within one NUMA node, so that it stays near the pages that it
 * touched first. */
#pragma once

#include "runtime/linkage.h"

#include <sched.h>

/* Thread i of a call runs on the cores `masks[i % count]`, but for the caller, which is number 0
 * and is left alone. Copies of the runtime share these, so the layout is fixed. One that was handed
 * to the pool is never changed or freed: a worker may be reading it. */
typedef struct copt_seating {
    const struct copt_seating *earlier; /* which keeps it from looking leaked */
    int count;
    cpu_set_t masks[];
} copt_seating;

/* Fills in the masks from /sys under the folder `root`. Each node gets a run of threads in
 * proportion to its `allowed` cores, starting with the node of `first_core`. Gives the number of
 * nodes that got any: 0 if /sys names none. */
int copt_seat_threads(const char *root, const cpu_set_t *allowed, int first_core,
                      copt_seating *seating) COPT_INNER(copt_seat_threads);
