/* Plans formulas over a fixed cast of arrays, and sums the plans up in a line. */
#pragma once

#include "gen/plan/plan.h"

#include <criterion/criterion.h>
#include <string.h>

typedef struct {
    arena *arena;
    int count;
    const plan *plans;
} planned;

/* The sizes are M, N and K. The inputs are x[M, N], z[M, N], a[M, K], b[K, N], c[N, K], u[M], v[N].
 * `outputs` holds lines such as "y: f32[M]"; `formulas`, one statement a line. */
planned plan_formulas(const char *outputs, const char *formulas);

/* A group is the names that it defines, in braces; its own temporaries are in round brackets.
 * Plans are separated by " | ". */
void expect_plans(const char *outputs, const char *formulas, const char *expected);

/* Checks that the first plan, printed, holds `part`. */
void expect_printed(const char *outputs, const char *formulas, const char *part);
