/* Intervals of integers and bool. They are single values unless a float's error reached them. */
#pragma once

#include "tuner/reference/interval.h"

/* Holds the values of every integer type. */
typedef __int128 wide_integer;

static inline wide_integer integer_value(value_type type, int64_t bits) {
    return type == TYPE_U64 ? (wide_integer)(uint64_t)bits : (wide_integer)bits;
}

wide_integer integer_lowest(value_type type);
wide_integer integer_highest(value_type type);

/* The value of the type with these low bits. */
int64_t integer_wrap(value_type type, uint64_t bits);
int64_t integer_saturate(value_type type, wide_integer value);

interval integer_hull(value_type type, interval x, interval y);

/* Any operation on integers but conversions and OP_WHERE. A unary one ignores `y`. */
interval integer_apply(op o, value_type operand_type, interval x, interval y);
void integer_map(const operation *o, column x, column y, int lanes, interval *out);
