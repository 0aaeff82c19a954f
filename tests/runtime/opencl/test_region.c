#include "base/random.h"
#include "runtime/opencl/region.h"

#include <criterion/criterion.h>
#include <string.h>

enum { RANK = 3, MOST_EXTENT = 4, MOST_STRIDE = 12, BYTES = 2 * RANK * MOST_EXTENT * MOST_STRIDE };

static void mark_elements(const int64_t *extents, const int64_t *strides, char *marks) {
    for (int64_t n = 0; n < extents[0] * extents[1] * extents[2]; n++) {
        int64_t offset = (n % extents[0] * strides[0]) +
                         (n / extents[0] % extents[1] * strides[1]) +
                         (n / extents[0] / extents[1] * strides[2]);
        memset(marks + (2 * offset), 1, 2);
    }
}

/* The strides may be 0, overlap or interleave, as an input's may. */
Test(region, windows_copy_every_element_and_no_gap) {
    rng random = {1};
    char ones[BYTES];
    memset(ones, 1, sizeof ones);
    for (int trial = 0; trial < 3000; trial++) {
        int64_t extents[RANK];
        int64_t strides[RANK];
        for (int d = 0; d < RANK; d++) {
            extents[d] = (int64_t)rng_below(&random, MOST_EXTENT + 1);
            strides[d] = (int64_t)rng_below(&random, MOST_STRIDE);
        }
        char expected[BYTES] = {0};
        char copied[BYTES] = {0};
        mark_elements(extents, strides, expected);
        copt_region region =
            copt_region_of(&(copt_operand){NULL, COPT_READ, 2, RANK, extents, strides});
        size_t width = 1 + (size_t)rng_below(&random, 40);
        for (size_t from = 0; from < region.span; from += width) {
            size_t to = from + width < region.span ? from + width : region.span;
            copt_window_copy(&(copt_window){&region, copied, ones, from, to, true});
        }
        cr_assert_arr_eq(copied, expected, BYTES, "trial %d", trial);
    }
}
