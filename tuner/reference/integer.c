#include "tuner/reference/integer.h"

/* Operands with no more values than this are tried one by one. */
enum { FEW_VALUES = 8 };

static int bits_of(value_type type) {
    return type == TYPE_BOOL ? 1 : 8 * type_table[type].bytes;
}

wide_integer integer_lowest(value_type type) {
    return type_table[type].is_signed ? -((wide_integer)1 << (bits_of(type) - 1)) : 0;
}

wide_integer integer_highest(value_type type) {
    return ((wide_integer)1 << (bits_of(type) - type_table[type].is_signed)) - 1;
}

int64_t integer_wrap(value_type type, uint64_t bits) {
    const int spare = 64 - bits_of(type);
    bits <<= spare;
    return type_table[type].is_signed ? (int64_t)bits >> spare : (int64_t)(bits >> spare);
}

static wide_integer lesser(wide_integer x, wide_integer y) {
    return x < y ? x : y;
}

static wide_integer greater(wide_integer x, wide_integer y) {
    return x > y ? x : y;
}

int64_t integer_saturate(value_type type, wide_integer value) {
    return (int64_t)greater(integer_lowest(type), lesser(value, integer_highest(type)));
}

interval integer_hull(value_type type, interval x, interval y) {
    return (interval){
        .first = (int64_t)lesser(integer_value(type, x.first), integer_value(type, y.first)),
        .last = (int64_t)greater(integer_value(type, x.last), integer_value(type, y.last))};
}

static wide_integer floor_quotient(wide_integer x, wide_integer y) {
    return y == 0 ? 0 : (x / y) - (x % y != 0 && (x < 0) != (y < 0));
}

static wide_integer power(wide_integer base, wide_integer exponent) {
    if (exponent < 0 && base != 1 && base != -1) {
        return 0;
    }
    uint64_t result = 1;
    uint64_t factor = (uint64_t)base;
    for (uint64_t rest = (uint64_t)exponent; rest; rest >>= 1) {
        result *= rest & 1 ? factor : 1;
        factor *= factor;
    }
    return result;
}

static bool holds(op o, wide_integer x, wide_integer y) {
    switch (o) {
    case OP_LT:
        return x < y;
    case OP_LE:
        return x <= y;
    case OP_GT:
        return x > y;
    case OP_GE:
        return x >= y;
    case OP_EQ:
        return x == y;
    case OP_NE:
        return x != y;
    case OP_AND:
        return x && y;
    case OP_OR:
        return x || y;
    default:
        return !x;
    }
}

/* Before wrapping. The low 64 bits are always right, and the whole unless it is a power or passes
 * 127 bits. */
static wide_integer compute(op o, value_type type, wide_integer x, wide_integer y) {
    const bool shifts_all = y < 0 || y >= bits_of(type);
    switch (o) {
    case OP_NEG:
        return -x;
    case OP_ADD:
        return x + y;
    case OP_SUB:
        return x - y;
    case OP_MUL:
        return (wide_integer)((unsigned __int128)x * (unsigned __int128)y);
    case OP_FLOORDIV:
        return floor_quotient(x, y);
    case OP_MOD:
        return y == 0 ? 0 : x - (floor_quotient(x, y) * y);
    case OP_POW:
        return power(x, y);
    case OP_MIN:
        return lesser(x, y);
    case OP_MAX:
        return greater(x, y);
    case OP_ABS:
        return greater(x, -x);
    case OP_SIGN:
        return (x > 0) - (x < 0);
    case OP_BITAND:
        return x & y;
    case OP_BITOR:
        return x | y;
    case OP_BITXOR:
        return x ^ y;
    case OP_SHL:
        return shifts_all ? 0 : x * ((wide_integer)1 << y);
    case OP_SHR:
        return x >> (shifts_all ? 64 : y);
    default:
        return holds(o, x, y);
    }
}

typedef struct {
    wide_integer low, high;
} range;

static range range_with(range r, wide_integer value) {
    return (range){lesser(r.low, value), greater(r.high, value)};
}

static range by_trial(op o, value_type type, range x, range y) {
    range all = {integer_highest(TYPE_U64), integer_lowest(TYPE_I64)};
    for (wide_integer i = x.low; i <= x.high; i++) {
        for (wide_integer j = y.low; j <= y.high; j++) {
            const int64_t bits = integer_wrap(type, (uint64_t)compute(o, type, i, j));
            all = range_with(all, integer_value(type, bits));
        }
    }
    return all;
}

static range by_corners(op o, value_type type, range x, range y) {
    const wide_integer corner = compute(o, type, x.low, y.low);
    range all = {corner, corner};
    all = range_with(all, compute(o, type, x.low, y.high));
    all = range_with(all, compute(o, type, x.high, y.low));
    return range_with(all, compute(o, type, x.high, y.high));
}

/* A range that holds every result before wrapping. */
static range by_rule(op o, value_type type, range x, range y) {
    const range unknown = {integer_lowest(type), integer_highest(type)};
    const range corners = by_corners(o, type, x, y);
    switch (o) {
    case OP_FLOORDIV:
        return y.low > 0 || y.high < 0 ? corners : unknown;
    case OP_MOD:
        return (range){lesser(0, y.low + 1), greater(0, y.high - 1)};
    case OP_ABS:
        return x.low < 0 && x.high > 0 ? range_with(corners, 0) : corners;
    case OP_BITAND:
        if (x.low < 0 && y.low < 0) {
            return unknown;
        }
        return (range){0, lesser(x.low < 0 ? y.high : x.high, y.low < 0 ? x.high : y.high)};
    case OP_BITOR:
    case OP_BITXOR:
        return x.low >= 0 && y.low >= 0 ? (range){0, x.high + y.high} : unknown;
    case OP_SHL:
    case OP_SHR:
        return y.low >= 0 && y.high < bits_of(type) ? corners : unknown;
    case OP_POW:
        return unknown;
    case OP_EQ:
    case OP_NE:
        return x.low <= y.high && y.low <= x.high ? (range){0, 1} : corners;
    default:
        return corners;
    }
}

interval integer_apply(op o, value_type operand_type, interval x, interval y) {
    const value_type type = operand_type;
    const range a = {integer_value(type, x.first), integer_value(type, x.last)};
    const range b = {integer_value(type, y.first), integer_value(type, y.last)};
    if (x.first == x.last && y.first == y.last) {
        return interval_integer(integer_wrap(type, (uint64_t)compute(o, type, a.low, b.low)));
    }
    const bool few = a.high - a.low < FEW_VALUES && b.high - b.low < FEW_VALUES;
    const range result = few ? by_trial(o, type, a, b) : by_rule(o, type, a, b);
    if (result.low < integer_lowest(type) || result.high > integer_highest(type)) {
        return interval_anything(type);
    }
    return (interval){.first = (int64_t)result.low, .last = (int64_t)result.high};
}

void integer_map(const operation *o, column x, column y, int lanes, interval *out) {
    const op kind = o->op;
    const value_type type = o->operand_type;
    /* Subscripts are mostly made of these, which need no wide arithmetic. */
    const bool is_ring = kind == OP_ADD || kind == OP_SUB || kind == OP_MUL;
    const uint64_t sign = kind == OP_SUB ? UINT64_MAX : 1;
    for (int i = 0; i < lanes; i++) {
        const interval *a = lane_of(x, i);
        const interval *b = lane_of(y, i);
        if (is_ring && a->first == a->last && b->first == b->last) {
            const uint64_t left = (uint64_t)a->first;
            const uint64_t right = (uint64_t)b->first;
            const uint64_t bits = kind == OP_MUL ? left * right : left + (sign * right);
            out[i] = interval_integer(type == TYPE_I64 ? (int64_t)bits : integer_wrap(type, bits));
        } else {
            out[i] = integer_apply(kind, type, *a, *b);
        }
    }
}
