#include "gen/kernel/memo.h"

#include "base/hash.h"

#include <stdlib.h>

static memo_entry *place_of(const memo *m, const expr *key) {
    size_t at = m->by_structure ? key->hash : hash_mix(0, (uintptr_t)key);
    for (;; at++) {
        memo_entry *entry = &m->entries[at & (m->capacity - 1)];
        if (!entry->key || entry->key == key || (m->by_structure && expr_equal(entry->key, key))) {
            return entry;
        }
    }
}

static void grow(memo *m) {
    memo old = *m;
    m->capacity = old.capacity ? 4 * old.capacity : 32;
    m->entries = calloc(m->capacity, sizeof(memo_entry));
    if (!m->entries) {
        abort(); /* as an arena does */
    }
    for (size_t i = 0; i < old.capacity; i++) {
        if (old.entries[i].key) {
            *place_of(m, old.entries[i].key) = old.entries[i];
        }
    }
    free(old.entries);
}

const memo_entry *memo_find(const memo *m, const expr *key) {
    const memo_entry *entry = m->entries ? place_of(m, key) : NULL;
    return entry && entry->key ? entry : NULL;
}

void memo_add(memo *m, memo_entry entry) {
    if (2 * m->count >= m->capacity) {
        grow(m);
    }
    memo_entry *place = place_of(m, entry.key);
    m->count += place->key == NULL;
    *place = entry;
}

void memo_free(memo *m) {
    free(m->entries);
    *m = (memo){.by_structure = m->by_structure};
}
