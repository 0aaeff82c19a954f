/* A driver's public function: it counts the call if it is asked to, and hands it on. */
#pragma once

#include "gen/kernel/kernel.h"

/* Defines `copt_entry`, under the kernel's name. It stores the CPU's features in
 * `copt_known_features`, and calls `copt_dispatch` with its own arguments. That is inlined twice,
 * with counting and without, since a jump to it would slow the smallest calls by a fifth. */
void entry_write(const kernel *k, text *out);

/* The `key` of the kernel's copt_signature. */
uint64_t entry_counter_key(arena *a, const kernel *k);
