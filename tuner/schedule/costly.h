/* Kernels with few results and much work for each, such as a mean of millions of draws. The
 * reference cannot sample them, so its first answer takes seconds, and a deadline that cut it short
 * would leave nothing timed. It is worked out before the search's clock starts. */
#pragma once

#include "tuner/schedule/budget.h"

/* Has the worker prepare its checks of the costly jobs: of the first, and of those that fit in
 * `budget` seconds with it. The others leave the list, and keep their first choice. */
bool costly_prepare(session *s, open_job *open, int *count, double budget);
