/* A float sum, with a bound that holds for every order of its additions. */
#pragma once

#include "gen/kernel/kernel.h"
#include "tuner/reference/interval.h"

/* Zeroed, it is empty. */
typedef struct {
    double head, tail;         /* the sum of the terms' lower ends, as a double-double */
    double width;              /* the sum of their widths */
    double positive, negative; /* how far a partial sum can get in each direction */
    double peak;               /* the largest term so far */
    double faint;              /* the size of the terms that are far below the peak */
    int64_t faint_count, strong_count;
    bool has_finite, has_fraction;
    bool maybe_nan, surely_nan;
    bool maybe_infinite[2], surely_infinite[2]; /* negative, positive */
} real_sum;

void real_sum_add(real_sum *s, column terms, int lanes);
void real_sum_merge(real_sum *s, const real_sum *other);
interval real_sum_result(const real_sum *s, value_type type, const numerics *rules);
