/* i64 expressions as sums of products, so that like terms cancel whatever way they were written.
 *
 * Whatever is no sum or product is an *atom*: a size, an index, a load, `x // 4`, `min(x, y)`. */
#pragma once

#include "gen/kernel/expr.h"

enum { MAX_DEGREE = 4 };

/* The atoms are in a fixed order. */
typedef struct {
    int degree;
    const expr *atoms[MAX_DEGREE];
    int64_t coefficient; /* never 0 */
} term;

typedef struct {
    int64_t constant;
    int count;
    const term *terms;
} polynomial;

/* A part that would overflow or grow too long stays an atom. */
polynomial polynomial_of(arena *a, const expr *e);
const expr *polynomial_expr(arena *a, polynomial p);
const expr *polynomial_simplify(arena *a, const expr *e);

/* j * p + k * q. False on overflow, or if the result is too long. */
bool polynomial_combine(arena *a, int64_t j, polynomial p, int64_t k, polynomial q,
                        polynomial *result);

/* The coefficient in `p` of the product that `t` is a multiple of. */
int64_t polynomial_coefficient(polynomial p, const term *t);

/* The same condition `p >= 0` over the integers, with no common factor left. */
polynomial polynomial_tighten(arena *a, polynomial p);

/* Whether the two differ in their constants at most. */
bool polynomial_parallel(polynomial p, polynomial q);

/* `p >= 0` as a comparison with no minus signs, which overflows only if a side does. */
const expr *polynomial_test(arena *a, polynomial p);
