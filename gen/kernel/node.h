/* What the files of this folder share: unfolded nodes, constant arithmetic and i64 sums. */
#pragma once

#include "gen/kernel/expr.h"

/* A copy of `model`, its arguments and its loops, with the hash and weight set. Nothing is folded.
 */
const expr *node_make(arena *a, expr model);

/* A node's children are its loops' bounds, start before end, and then its arguments. */
int node_child_count(const expr *e);
const expr *node_child(const expr *e, int number);

/* `value` cut to the width of an integer type, or tested against 0 for bool. */
int64_t constant_wrap(value_type type, int64_t value);

/* OP_CAST to an integer type or bool. */
int64_t constant_cast_integer(value_type to, value_type from, int64_t value);
int64_t constant_cast_real(value_type to, double value);

/* One operation on integers or bools of `type`; a unary one ignores `y`. False if i64 arithmetic
 * overflows or the operation is not one of integers. */
bool constant_apply(op o, value_type type, int64_t x, int64_t y, int64_t *result);

/* An i64 OP_NEG, OP_ADD, OP_SUB or OP_MUL as ordered multiples of distinct terms, then a constant.
 * NULL if a coefficient overflows or the sum is too long to be worth ordering. */
const expr *sum_normalise(arena *a, const expr *e);
