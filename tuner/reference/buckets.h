/* The terms of a scatter, sorted by their keys, so that an element need not try them all.
 *
 * A bucket may hold more terms than its element takes: the filter is still put to each. */
#pragma once

#include "tuner/reference/interval.h"

/* Set `width`, and zero the rest. */
typedef struct {
    int width; /* the indices that name a term */
    int64_t
        *terms; /* for each: its keys' hash, or once closed the next of its chain; its indices */
    int64_t *chains; /* the first term of each bucket, and last of those whose keys are in doubt */
    int64_t count, capacity, bucket_count;
    bool lacks_memory;
} buckets;

/* Adds a term for each lane: its indices, and the values that its keys may have. */
void buckets_add(buckets *b, const column *indices, const column *keys, int key_count, int lanes);

/* Ends the adding. False if memory ran out. */
bool buckets_close(buckets *b);
void buckets_release(buckets *b);

/* Visits, in the order of their adding, all terms that may have these keys, and the very first,
 * which decides an argmin or argmax in which no term beats the identity. There must be a term. */
void buckets_visit(const buckets *b, const column *keys, int key_count,
                   void (*visit)(void *context, const int64_t *indices), void *context);
