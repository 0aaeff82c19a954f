/* Filtered reductions, and the scatters among them.
 *
 * A filter has no node of its own: the reduction's body is `where(filter, term, identity)`. It is a
 * scatter if the filter equates an index of a loop around it with a key. Taking each term only to
 * the element that its keys name then gives the same results as trying every term at every one. */
#pragma once

#include "gen/kernel/kernel.h"

typedef struct {
    int index;
    const expr *value; /* i64; it uses a reduced index, and no index that has a key */
} scatter_key;

typedef struct {
    int key_count;
    scatter_key keys[MAX_RANK];
    const expr *condition; /* the rest of the filter */
    const expr *term;
} scatter;

/* The term of this type that changes nothing. Not for `mean` and `var`. */
const expr *reduction_identity(arena *a, reduction kind, value_type type);

/* Whether `e` is a scatter within the loops `around`. If so, no key and no range of the reduction
 * depends on an index with a key, not even through the range of another index. */
bool scatter_find(arena *a, const expr *e, const loop *around, int depth, scatter *found);

/* Whether the statement's whole value is a scatter that does not read the statement's array. */
bool statement_scatters(arena *a, const statement *s, scatter *found);

/* The index's key, or NULL. */
const expr *scatter_key_of(const scatter *s, int index);
