/* Results kept by a 64-bit key. A table that outgrows its memory forgets everything and goes on. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Set the first three members, and zero the rest. */
typedef struct {
    size_t item_bytes; /* a multiple of 8 */
    size_t max_capacity;
    size_t *spare_bytes; /* what this and the tables that share the count may still take */
    uint64_t *slots;
    size_t capacity, count, hits;
    bool is_futile; /* it filled up with next to nothing found again */
} cache;

/* Extends a key, which starts as 0, by one number. */
static inline uint64_t cache_key(uint64_t key, int64_t value) {
    key = (key + (uint64_t)value + 0x632be59bd9b4e019U) * 0x9e3779b97f4a7c15U;
    return key ^ (key >> 29);
}

/* NULL if there is none. The item stays valid until the next cache_store. */
const void *cache_find(cache *c, uint64_t key);
void cache_store(cache *c, uint64_t key, const void *item);
void cache_clear(cache *c);
void cache_release(cache *c);
