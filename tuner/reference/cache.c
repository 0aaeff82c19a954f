#include "tuner/reference/cache.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 64 };

/* A slot is its key, which is 0 if it is free, and then the item. */
static size_t slot_bytes(const cache *c) {
    return sizeof(uint64_t) + c->item_bytes;
}

static uint64_t *slot_at(const cache *c, size_t place) {
    return c->slots + (place * (slot_bytes(c) / sizeof(uint64_t)));
}

static uint64_t *slot_for(const cache *c, uint64_t key) {
    for (size_t place = key >> 32;; place++) {
        uint64_t *slot = slot_at(c, place & (c->capacity - 1));
        if (*slot == 0 || *slot == (key | 1)) {
            return slot;
        }
    }
}

const void *cache_find(cache *c, uint64_t key) {
    const uint64_t *slot = c->count ? slot_for(c, key) : NULL;
    if (!slot || *slot == 0) {
        return NULL;
    }
    c->hits++;
    return slot + 1;
}

static bool grow(cache *c) {
    cache larger = *c;
    larger.capacity = c->capacity ? 4 * c->capacity : FIRST_CAPACITY;
    const size_t added = (larger.capacity - c->capacity) * slot_bytes(c);
    if (larger.capacity > c->max_capacity || added > *c->spare_bytes) {
        return false;
    }
    larger.slots = calloc(larger.capacity, slot_bytes(c));
    if (!larger.slots) {
        return false;
    }
    for (size_t place = 0; place < c->capacity; place++) {
        const uint64_t *slot = slot_at(c, place);
        if (*slot) {
            memcpy(slot_for(&larger, *slot), slot, slot_bytes(c));
        }
    }
    free(c->slots);
    *c = larger;
    *c->spare_bytes -= added;
    return true;
}

void cache_clear(cache *c) {
    if (c->count > 0) {
        memset(c->slots, 0, c->capacity * slot_bytes(c));
    }
    c->count = c->hits = 0;
}

void cache_store(cache *c, uint64_t key, const void *item) {
    if (2 * c->count >= c->capacity && !grow(c)) {
        if (!c->slots) {
            return;
        }
        c->is_futile = c->hits < c->count / 8;
        cache_clear(c);
    }
    uint64_t *slot = slot_for(c, key);
    c->count += *slot == 0;
    *slot = key | 1;
    memcpy(slot + 1, item, c->item_bytes);
}

void cache_release(cache *c) {
    free(c->slots);
    c->slots = NULL;
}
