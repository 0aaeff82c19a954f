/* Picks the next points of one parameter space to try. It compiles and times nothing, so it can be
 * replayed on recorded spaces. */
#pragma once

#include "base/random.h"
#include "tuner/search/surrogate.h"

typedef struct {
    const space *space;
    bool (*allows)(void *context, const point *p); /* false also for a point under way */
    void *context;
    int seen_count; /* at least one has a finite time */
    const observation *seen;
    relevance *learnt;
} landscape;

/* Up to `wanted` allowed points that have not been seen, promising and unlike each other: mostly
 * moves of one or two parameters from the best few, and the space's guesses. 0 means that none was
 * found. */
int propose(arena *a, const landscape *l, rng *random, int wanted, point *points);
