/* The reference's values: the set of results that a right implementation may give, as an interval.
 *
 * Each operation is computed in double and widened by the error that it is allowed. One that is
 * exact stays a single point, which is what makes small integers a sharp test. */
#pragma once

#include "gen/kernel/expr.h"

typedef struct {
    union {
        struct {
            double low, high; /* floats, ordered with -0 below +0; both NaN if only NaN is right */
        };
        struct {
            int64_t first, last; /* integers and bool; a u64 as its bits */
        };
    };
    bool maybe_nan;
} interval;

/* One value for each lane of a batch. The step is 1, or 0 if the first value serves them all. */
typedef struct {
    const interval *values;
    int step;
    bool counts_up; /* the lanes are known to be consecutive integers */
} column;           /* small enough to pass in registers */

static inline const interval *lane_of(column c, int lane) {
    return &c.values[c.step ? lane : 0];
}

static inline interval interval_integer(int64_t value) {
    return (interval){.first = value, .last = value};
}

static inline interval interval_real(double value) {
    return (interval){.low = value, .high = value, .maybe_nan = value != value};
}

/* Every value of the type. */
interval interval_anything(value_type type);
interval interval_hull(value_type type, interval x, interval y);
interval interval_cast(value_type to, value_type from, interval x);
interval interval_constant(const expr *e);

/* Whether the one value `actual` is among `allowed`. */
bool interval_allows(value_type type, interval allowed, interval actual);
void interval_print(value_type type, interval x, text *out);

/* Any op from OP_CAST on. */
typedef struct {
    op op;
    value_type type;         /* of the result */
    value_type operand_type; /* of the last argument */
    bool is_square;          /* a product of a value with itself */
    int factor_bits;         /* the digits that a product may round its factors to, or 0 */
} operation;

/* out[lane] = the operation on that lane of each argument. */
void interval_map(const operation *o, const column *args, int lanes, interval *out);
