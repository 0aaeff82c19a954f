/* How long plain loops take: the fallback template's first guess, on one thread. */
#pragma once

#include "tuner/schedule/job.h"

typedef struct {
    double seconds;   /* 0 if it could not be measured */
    bool is_estimate; /* only a part of the outputs was computed, and its time scaled up */
} baseline;

/* Over the planner's first plan, at one of the job's shapes. It takes a fraction of a second, and
 * is kept in the store. No measurement starts after the deadline. */
baseline baseline_of(session *s, const job *j, const shape *at, double deadline);
