/* A set of an array's elements, as a bit for each offset. */
#pragma once

#include "tuner/reference/layout.h"

typedef struct {
    const layout *layout;
    uint64_t *bits;        /* NULL if every offset is in the set */
    coordinates low, high; /* a box around the set, the ends included */
    int64_t count;
} marks;

/* Each is false if the memory cannot be had. */
bool marks_of_nothing(const layout *l, marks *m);
bool marks_of_elements(const layout *l, marks *m);
void marks_release(marks *m);

/* Adds elements to the marks `context`. It is a run_visitor. */
void marks_add_run(void *context, const coordinates *start, int dimension, int64_t length);

/* The bits of offsets 64 * word onwards. */
static inline uint64_t marks_word(const marks *m, int64_t word) {
    return m->bits ? m->bits[word] : UINT64_MAX;
}

static inline bool marks_hold(const marks *m, int64_t offset) {
    return marks_word(m, offset / 64) >> (offset % 64) & 1;
}
