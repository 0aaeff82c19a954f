/* What a round's process holds: the libraries and their arguments, each at a random place. Nothing
 * is given back, since the process ends with the round. */
#pragma once

#include "base/random.h"
#include "tuner/perf/round.h"

typedef struct {
    char *start;
    size_t size;
    const void *original; /* of an output that the kernel also reads; else NULL */
} buffer;

typedef struct {
    const round_plan *plan;
    arena *arena;
    rng random;
    bound_call calls[MAX_ENTRANTS];
    const char *variants[MAX_ENTRANTS];
    int buffer_count;
    buffer *buffers;
    buffer sweep;     /* for cold caches */
    bool is_threaded; /* a library has started threads */
    bool is_in_place; /* some buffer has an `original` */
} scene;

/* Loads the libraries in random order, and makes each one's first call. */
bool scene_open(scene *s, arena *a, const round_plan *plan, diag *d);

/* Puts back the outputs that the kernel also reads, so that repeated calls stay finite. */
void scene_restore(const scene *s);

/* Drives the arrays out of every core's caches, and all else out of this core's. */
void scene_chill(const scene *s);
