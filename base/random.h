/* A small seeded generator (SplitMix64) for test data and the search. */
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t state;
} rng;

uint64_t rng_next(rng *r);
int64_t rng_below(rng *r, int64_t limit); /* 0 <= result < limit */
double rng_unit(rng *r);                  /* 0 <= result < 1 */
