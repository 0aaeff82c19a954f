/* A table from expression nodes to what a pass has worked out for them. With one, a pass takes time
 * in step with a graph's nodes rather than with its weight. */
#pragma once

#include "gen/kernel/expr.h"

typedef struct {
    const expr *key;
    union {
        const expr *node;
        int64_t number;
    };
} memo_entry;

/* Starts zeroed. Keys are told apart by address, or with `by_structure` by expr_equal. */
typedef struct {
    bool by_structure;
    memo_entry *entries;
    size_t count, capacity;
} memo;

/* Below this weight, doing the work again is quicker than looking it up. */
enum { MEMO_WEIGHT = 32 };

/* NULL if there is none. The entry is valid until the next memo_add. */
const memo_entry *memo_find(const memo *m, const expr *key);

/* Replaces any entry with the same key. */
void memo_add(memo *m, memo_entry entry);
void memo_free(memo *m);
