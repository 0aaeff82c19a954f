/* The least time that a kernel could take, from this machine's measured limits. Each limit is
 * measured when it is first needed, and kept in the store. */
#pragma once

#include "tuner/machine/levels.h"
#include "tuner/search/session.h"

typedef struct {
    double seconds;    /* 0 if the limits could not be measured */
    bool memory_bound; /* else arithmetic is the limit */
} roofline;

typedef struct {
    const kernel *kernel;
    const shape *shape;
    const target *target;
    int threads;
    double arithmetic; /* if a plan does less than the kernel says; else 0 */
} roofline_query;

roofline roofline_of(session *s, const roofline_query *query);

/* The same after measuring the peak again. A busy moment reads too low, so the higher one stays. */
roofline roofline_confirmed(session *s, const roofline_query *query);

/* The bandwidth of each level of memory, for a plot; 0 for one that could not be measured. */
memory_levels roofline_levels(session *s, const target *t, int threads);

/* The peak that roofline_of takes for this kernel: of its widest floats, or its tensor cores. */
double roofline_kernel_peak(session *s, const roofline_query *query);
