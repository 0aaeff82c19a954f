/* An array's test data as a pure function of the offset. Any part of it can be made again, so the
 * verifier keeps no copies. Gaps get values as elements do. */
#pragma once

#include "tuner/verify/npy.h"

typedef enum {
    FILL_POISON, /* a NaN, or an unlikely integer */
    FILL_RANGE,  /* uniform over `range` */
    FILL_WHOLE,  /* floats: the whole numbers of `range` but 0 */
    FILL_SORTED, /* integers: from one end of `range` to the other, never falling */
    FILL_WIDE,   /* floats of many magnitudes, or any integer */
    FILL_EDGES,  /* zeros, halves, infinities, NaN, subnormals and extremes, among `range` */
    FILL_FILE,
} fill_kind;

enum { MAX_PLANTED = 3 };

typedef struct {
    fill_kind kind;
    uint64_t seed;
    interval range;
    double sparsity; /* FILL_WHOLE: the share of zeros */
    bool is_mild;    /* FILL_EDGES: no finite float is so large or small that a few overflow */
    const npy_file *file;

    /* Floats: an element holds a little over `spike` if its subscript lies at a likely tile edge
     * in each dimension d for which bit d is set. */
    unsigned spiked_dimensions;
    double spike;

    int planted_count;
    struct {
        int64_t offset;
        interval value;
    } planted[MAX_PLANTED];
} recipe;

/* Writes the elements at `count` offsets from `first` on to `out`. */
void recipe_make(const recipe *r, const layout *l, int64_t first, int64_t count, void *out);
