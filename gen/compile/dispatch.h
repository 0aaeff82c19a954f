/* Which of a library's CPU targets serves a CPU: the one with the most features that it can run.
 * Among rivals, which have the same features, that is the one for its model, else one for its
 * maker, else a level such as x86-64-v3, else the first. */
#pragma once

#include "gen/compile/target.h"

/* Puts the targets in the order of dispatch. FAULT_USAGE if no CPU would ever get one of them. */
bool dispatch_order(arena *a, const target **targets, int count, diag *d);

/* Gives a CPU to `target`, if the CPU has its features and a copt_cpu_identity in the range. */
typedef struct {
    const target *target;
    uint32_t low, high;
} dispatch_rule;

/* For targets in the order of dispatch, which may repeat. The first rule that holds decides. */
int dispatch_rules(arena *a, const target *const *targets, int count, const dispatch_rule **rules);

bool dispatch_has_rival(const target *t, const target *const *targets, int count);

/* NULL if only a portable kernel could serve this machine. */
const target *dispatch_here(arena *a, const target *const *targets, int count);
