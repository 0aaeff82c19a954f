#include "tuner/perf/statistics.h"

#include <math.h>
#include <stdlib.h>

static int compare_reals(const void *left, const void *right) {
    double x = *(const double *)left;
    double y = *(const double *)right;
    return (x > y) - (x < y);
}

static void sort(double *values, int count) {
    qsort(values, (size_t)count, sizeof *values, compare_reals);
}

static double percentile(const double *sorted, int count, int percent) {
    return sorted[(((long)count * percent) - 1) / 100];
}

double median(double *values, int count) {
    sort(values, count);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

spread spread_of(double *values, int count) {
    sort(values, count);
    double sum = 0;
    for (int i = 0; i < count; i++) {
        sum += values[i];
    }
    double mean = sum / count;
    double squares = 0;
    for (int i = 0; i < count; i++) {
        squares += (values[i] - mean) * (values[i] - mean);
    }
    return (spread){values[0], mean, count > 1 ? sqrt(squares / (count - 1)) : 0,
                    percentile(values, count, 95), percentile(values, count, 99)};
}

/* The chance of exactly `heads` in so many tosses of a fair coin. */
static double chance_of_heads(int heads, int tosses) {
    double logarithm = -tosses * log(2);
    for (int i = 0; i < heads; i++) {
        logarithm += log((double)(tosses - i) / (i + 1));
    }
    return exp(logarithm);
}

/* Each value falls below the true median as a coin falls heads. */
estimate median_estimate(double *values, int count, double risk) {
    estimate result = {-INFINITY, median(values, count), INFINITY};
    double tail = 0;
    for (int rank = 0; rank < count / 2; rank++) {
        tail += chance_of_heads(rank, count);
        if (2 * tail > risk) {
            break;
        }
        result.low = values[rank];
        result.high = values[count - 1 - rank];
    }
    return result;
}

int values_needed(double risk) {
    return 2 + (int)floor(-log2(risk));
}

change change_of(estimate ratio, double threshold) {
    if (ratio.low > 1 && ratio.middle > 1 + threshold) {
        return CHANGE_SLOWER;
    }
    if (ratio.high < 1 && ratio.middle < 1 / (1 + threshold)) {
        return CHANGE_FASTER;
    }
    return ratio.high > 1 + threshold ? CHANGE_UNSURE : CHANGE_SAME;
}

bool change_is_settled(estimate ratio, double threshold) {
    return ratio.low > 1 + threshold || ratio.high <= 1 + threshold;
}
