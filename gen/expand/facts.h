/* What templates are told of a group beyond its formulas. */
#pragma once

#include "gen/kernel/kernel.h"

typedef struct {
    const loop *loop; /* NULL if nothing binds the index */
    bool kept;
    int64_t typical;
} index_facts;

typedef struct {
    const char **size_names, **array_names, **index_names; /* distinct C names that end in `_` */
    index_facts *indices;
    int outer_count; /* the indices whose loops can enclose all the statements */
    int outer[MAX_RANK];
} group_facts;

group_facts facts_gather(arena *a, const kernel *k, const shape *typical);

/* The growth of the i64 `e`, or of the place in memory of `load`, when `index` grows by 1. NULL if
 * that is not the same everywhere. */
const expr *value_step(arena *a, const expr *e, int index);
const expr *address_step(arena *a, const kernel *k, const expr *load, int index);
