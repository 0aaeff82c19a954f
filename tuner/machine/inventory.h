/* All that is known of this machine, for people and scripts. docs/perf.md has the keys. */
#pragma once

#include "base/fact.h"

#include "base/diag.h"

/* Measures every rate anew: on one thread and on `threads`, which is 0 for all the cores, and on
 * each OpenCL device. It takes a few seconds. */
bool machine_inventory(fact *record, const char *clang, int threads, diag *d);
