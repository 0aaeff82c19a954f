/* The part of a driver that looks at the CPU, once, and the conditions on what it finds. */
#pragma once

#include "gen/package/package.h"

/* Whether any variant needs to know the CPU. */
bool survey_is_needed(arena *a, const tuned_kernel *k);

/* Defines `uint64_t copt_survey(void)`: the CPU's features, and which rival target serves it. */
void survey_write(const tuned_kernel *k, text *out);

/* C that is true if `features`, from copt_survey, allows the target. NULL if every CPU does. */
const char *survey_condition(arena *a, const tuned_kernel *k, const target *t);
