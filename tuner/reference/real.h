/* Intervals of floats. */
#pragma once

#include "tuner/reference/interval.h"

#include <math.h>

typedef struct {
    double unit;     /* the relative error of one rounding */
    double largest;  /* finite value */
    double normal;   /* the smallest normal value */
    double tiny;     /* the absolute error allowed among subnormals */
    double integers; /* all whole numbers up to this are values */
    bool is_single;
} real_format;

const real_format *real_format_of(value_type type);

static inline bool real_is_nan(interval x) {
    return isnan(x.low);
}

static inline bool real_is_finite(interval x) {
    return !x.maybe_nan && x.low > -INFINITY && x.high < INFINITY;
}

/* Whether it is one value, down to the sign of a zero, or surely NaN. */
static inline bool real_is_known(interval x) {
    return real_is_nan(x) || (x.first == x.last && !x.maybe_nan);
}

static inline bool real_holds_zero(interval x) {
    return x.low <= 0 && x.high >= 0;
}

static inline interval real_zero_of_either_sign(void) {
    return (interval){.low = -0.0, .high = 0.0};
}

interval real_anything(void);
interval real_hull(interval x, interval y);

/* Allows for an error of `ulps` that keeps the sign, and for overflow. */
interval real_widen(const real_format *f, interval x, double ulps);

/* The range of a function that is monotonic in each argument. */
interval real_corners(double (*function)(double, double), interval x, interval y);

interval real_subtract(const real_format *f, interval x, interval y);
interval real_multiply(const real_format *f, interval x, interval y);
interval real_square(const real_format *f, interval x);
interval real_divide(const real_format *f, interval x, interval y);
interval real_extreme(bool greatest, interval x, interval y);

/* OP_FLOORDIV, OP_MOD, OP_POW, OP_SIGN, and OP_FLOOR onwards. A unary one ignores `y`. */
interval real_function(const real_format *f, op o, interval x, interval y);

/* interval_map for float operands, but for conversions and OP_WHERE. */
void real_map(const operation *o, column x, column y, int lanes, interval *out);
