/* Fourier transforms in the planner. Each gets a statement that writes both parts of its result,
 * and then takes in the element-wise work before it and that of one reader after it. */
#pragma once

#include "gen/plan/draft.h"

/* Makes `s`, whose value is one part of a transform, write both parts along a new last loop. */
void transform_write_both_parts(arena *a, stage *s);

/* Whether two reductions are parts of one transform. */
bool transforms_match(const expr *x, const expr *y);

/* Whether a transform may move to the read `at`, which must be of the same element as `first`. */
bool transform_suits(const draft *d, const stage *reader, const site *at, const site *first);

/* The points of the loops around `at` that one evaluation serves: both parts of a complex result,
 * and every frequency of a transform. */
double points_served(const draft *d, const stage *reader, const site *at);
