/* Reasoning about integer expressions over sizes and loop indices.
 *
 * Every answer is sound but may be weaker than the truth. Sizes are taken as not negative, and
 * arithmetic as exact. An index must have a higher number than those that its range uses. */
#pragma once

#include "gen/kernel/expr.h"

/* A list of bool expressions that all hold. NULL claims nothing. */
typedef struct claim {
    const expr *test;
    bool is_goal; /* what the question is about, as against the loops and conditions around it */
    const struct claim *next;
} claim;

const claim *claim_add(arena *a, const claim *others, const expr *test);
const claim *claim_loop(arena *a, const claim *others, const loop *l);

/* Whether `test` holds wherever the claims do. */
bool prove(const claim *given, const expr *test);

/* For which calls some point of the loops meets a set of claims. */
typedef struct {
    const expr *never; /* a bool size expression; where it is true, no point does */
    bool exact;        /* and where it is false, one does */
    bool unbounded; /* the goal depends on what no size expression bounds: `never` means little */
    const expr *obstacle; /* if so, an expression that holds those parts */
} reach;

/* `given` bounds every index that occurs. `goal` may be NULL. */
reach prove_reach(arena *a, const claim *given, const expr *goal);

/* Whether a trial of small sizes finds a call for which `never` is false though no point meets the
 * goal: proof that an inexact reach would refuse good calls. */
bool reach_is_loose(const claim *given, const expr *goal, const expr *never);

/* A size expression that `e` never passes in the given direction while the loops run, or NULL. The
 * loops are outermost first, and `given` claims them. */
const expr *prove_extreme(arena *a, const claim *given, const loop *loops, int loop_count,
                          const expr *e, bool upper);
