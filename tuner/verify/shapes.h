/* Picks the shapes at which a variant is timed and verified. Every shape is within the rule and
 * meets the kernel's requirements, and the choice is the same on every host. */
#pragma once

#include "gen/kernel/kernel.h"

/* The rule's own shape if it fixes every extent; else a small, a medium and a large one, the medium
 * first. Gives 0 and fails with FAULT_INPUT if it finds none. */
int shapes_for_timing(arena *a, const kernel *k, const shape_rule *rule, const shape **shapes,
                      diag *d);

/* The same with more work, enough to fill a GPU. The medium and the large one have extents that
 * suit vector accesses. */
int shapes_for_gpu(arena *a, const kernel *k, const shape_rule *rule, const shape **shapes,
                   diag *d);

/* Cheap shapes that try the edges of what the rule leaves free: 0, 1, primes, strides with gaps,
 * and just below, at and above each of `tiles` (the numbers among a candidate's parameters). */
int shapes_for_checking(arena *a, const kernel *k, const shape_rule *rule, const int64_t *tiles,
                        int tile_count, const shape **shapes);
