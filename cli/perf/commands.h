/* copt-perf's subcommands. Each prints its result, or leaves a failure in `d`, and gives the exit
 * status for when there is no failure. */
#pragma once

#include "cli/perf/options.h"

int show_machine(arena *a, const options *o, diag *d);
int run_library(arena *a, const options *o, diag *d);
int compare_libraries(arena *a, const options *o, diag *d);
int tend_cache(arena *a, const options *o, diag *d);
