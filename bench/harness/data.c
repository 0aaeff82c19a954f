#include "bench/harness/data.h"

#include "base/random.h"

#include <float.h>
#include <math.h>

void data_fill(void *data, int64_t count, int width, int64_t steps, uint64_t seed) {
    rng random = {seed};
    double step = 1 / (double)steps;
    for (int64_t i = 0; i < count; i++) {
        double value = (double)(rng_below(&random, 2 * steps + 1) - steps) * step;
        if (width == sizeof(double)) {
            ((double *)data)[i] = value;
        } else {
            ((float *)data)[i] = (float)value;
        }
    }
}

static double element(const void *data, int64_t i, int width) {
    return width == sizeof(double) ? ((const double *)data)[i] : ((const float *)data)[i];
}

double data_difference(const void *expected, const void *actual, int64_t count, int width) {
    double squares = 0;
    for (int64_t i = 0; i < count; i++) {
        squares += element(expected, i, width) * element(expected, i, width);
    }
    double scale = sqrt(squares / (double)count) + DBL_MIN;
    double largest = 0;
    for (int64_t i = 0; i < count; i++) {
        double wanted = element(expected, i, width);
        double difference = fabs(element(actual, i, width) - wanted) / (fabs(wanted) + scale);
        if (isnan(difference)) {
            return INFINITY;
        }
        largest = difference > largest ? difference : largest;
    }
    return largest;
}
