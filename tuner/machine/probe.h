/* What this machine is, and how fast it can go. */
#pragma once

#include "gen/compile/target.h"
#include "gen/kernel/type.h"

/* From hwloc, the affinity mask and the cgroup's quota; it times nothing. `threads` is `cores`. */
machine machine_describe(arena *a);

/* Measured operations a second of multiply-adds in registers, on the runtime's pool. 0 if the
 * target does not run here. */
double machine_peak(const char *clang, const target *t, value_type type, int threads);

/* Measured bytes a second, read plus written, of the fastest streaming loop over `footprint`. */
double machine_bandwidth(const char *clang, const target *t, double footprint, int threads);
