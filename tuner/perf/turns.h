/* The timing within a round: the entrants take short turns at calling their kernels. */
#pragma once

#include "tuner/perf/round.h"

/* For the round's own process, which it fills with libraries and arrays. */
bool turns_play(arena *a, const round_plan *plan, round_result *result, diag *d);
