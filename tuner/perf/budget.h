/* Files that give the time that each call may take: budgets, and the results of an earlier run.
 * docs/perf.md has both formats. */
#pragma once

#include "tuner/perf/cases.h"

#define BUDGET_FORMAT "copt-budget"
#define RESULTS_FORMAT "copt-results"
enum { BUDGET_VERSION = 1, RESULTS_VERSION = 1 };

/* The file's selected rows, as cases with limits. A row's threads and caches override the
 * selection's. A row that the library cannot serve is an error; a file from a machine other than
 * `machine_name` gets a warning. */
bool budget_read(arena *a, const char *path, const selection *wanted, const specimen *library,
                 const char *machine_name, case_list *cases, diag *d);
