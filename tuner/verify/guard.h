/* Memory between inaccessible pages, so that a stray access raises a signal. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Zeroed, it holds nothing. The accessible bytes are [start, start + capacity). */
typedef struct {
    unsigned char *start;
    size_t capacity;
} guarded;

typedef enum { GUARD_UPPER, GUARD_LOWER } guard_side;

/* Makes room for `bytes` at `alignment`, a power of two. The mapping and its content stay if they
 * are large enough already. False if the memory cannot be had; `g` then holds nothing. */
bool guarded_reserve(guarded *g, size_t bytes, size_t alignment);
void guarded_release(guarded *g);

/* Where a buffer that `g` has room for starts, as close to that side's guard as its alignment
 * allows. */
void *guarded_place(const guarded *g, size_t bytes, size_t alignment, guard_side side);
