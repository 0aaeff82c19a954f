#include "tuner/reference/buckets.h"

#include "tuner/reference/cache.h"

#include <stdlib.h>

enum { IN_DOUBT = -1, MOST_BUCKETS = 1 << 22 };

static const int64_t END_OF_CHAIN = INT64_MAX;

static int64_t *term_at(const buckets *b, int64_t number) {
    return b->terms + (number * (b->width + 1));
}

static int64_t hash_of(const column *keys, int key_count, int lane) {
    uint64_t hash = 0;
    for (int i = 0; i < key_count; i++) {
        const interval *key = lane_of(keys[i], lane);
        if (key->first != key->last) {
            return IN_DOUBT;
        }
        hash = cache_key(hash, key->first);
    }
    return (int64_t)(hash >> 32);
}

static bool make_room(buckets *b, int lanes) {
    if (!b->lacks_memory && b->count + lanes > b->capacity) {
        b->capacity = (2 * b->capacity) + lanes;
        int64_t *larger = reallocarray(b->terms, b->capacity, sizeof *larger * (b->width + 1));
        b->lacks_memory = !larger;
        b->terms = larger ? larger : b->terms;
    }
    return !b->lacks_memory;
}

void buckets_add(buckets *b, const column *indices, const column *keys, int key_count, int lanes) {
    if (!make_room(b, lanes)) {
        return;
    }
    for (int lane = 0; lane < lanes; lane++) {
        int64_t *term = term_at(b, b->count++);
        term[0] = hash_of(keys, key_count, lane);
        for (int i = 0; i < b->width; i++) {
            term[i + 1] = lane_of(indices[i], lane)->first;
        }
    }
}

static int64_t *chain_for(const buckets *b, int64_t hash) {
    return &b->chains[hash == IN_DOUBT ? b->bucket_count : hash & (b->bucket_count - 1)];
}

bool buckets_close(buckets *b) {
    b->bucket_count = 1;
    while (b->bucket_count < b->count && b->bucket_count < MOST_BUCKETS) {
        b->bucket_count *= 2;
    }
    b->chains = b->lacks_memory ? NULL : calloc(b->bucket_count + 1, sizeof *b->chains);
    if (!b->chains) {
        return false;
    }
    for (int64_t i = 0; i <= b->bucket_count; i++) {
        b->chains[i] = END_OF_CHAIN;
    }
    for (int64_t number = b->count - 1; number > 0; number--) {
        int64_t *link = term_at(b, number);
        int64_t *chain = chain_for(b, *link);
        *link = *chain;
        *chain = number;
    }
    return true;
}

void buckets_release(buckets *b) {
    free(b->terms);
    free(b->chains);
    *b = (buckets){0};
}

void buckets_visit(const buckets *b, const column *keys, int key_count,
                   void (*visit)(void *context, const int64_t *indices), void *context) {
    int64_t sure = *chain_for(b, hash_of(keys, key_count, 0));
    int64_t doubtful = *chain_for(b, IN_DOUBT);
    visit(context, term_at(b, 0) + 1);
    while (sure != doubtful) {
        int64_t *earlier = sure < doubtful ? &sure : &doubtful;
        const int64_t *term = term_at(b, *earlier);
        visit(context, term + 1);
        *earlier = term[0];
    }
}
