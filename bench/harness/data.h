/* Test data and its comparison, for the driver. Elements are floats of `width` 4 or 8 bytes. */
#pragma once

#include <stdint.h>

/* Uniform over the multiples of 1 / steps in [-1, 1]. */
void data_fill(void *data, int64_t count, int width, int64_t steps, uint64_t seed);

/* The largest difference, each relative to the expected element's size plus the root mean square
 * of them all. Infinite if either side holds a NaN. */
double data_difference(const void *expected, const void *actual, int64_t count, int width);
