#include "tuner/reference/interval.h"

#include "gen/kernel/half.h"
#include "tuner/reference/integer.h"
#include "tuner/reference/philox.h"
#include "tuner/reference/real.h"

#include <inttypes.h>
#include <string.h>

interval interval_anything(value_type type) {
    if (type_table[type].is_float) {
        return real_anything();
    }
    return (interval){.first = (int64_t)integer_lowest(type),
                      .last = (int64_t)integer_highest(type)};
}

interval interval_hull(value_type type, interval x, interval y) {
    return type_table[type].is_float ? real_hull(x, y) : integer_hull(type, x, y);
}

bool interval_allows(value_type type, interval allowed, interval actual) {
    if (actual.maybe_nan) {
        return allowed.maybe_nan;
    }
    const interval both = interval_hull(type, allowed, actual);
    return both.first == allowed.first && both.last == allowed.last;
}

static void print_end(value_type type, interval end, text *out) {
    if (type_table[type].is_float) {
        text_format(out, "%.*g", type == TYPE_F64 ? 17 : 9, end.low);
    } else if (type == TYPE_U64) {
        text_format(out, "%" PRIu64, (uint64_t)end.first);
    } else {
        text_format(out, "%" PRId64, end.first);
    }
}

void interval_print(value_type type, interval x, text *out) {
    if (x.maybe_nan && real_is_nan(x)) {
        text_add(out, "NaN");
        return;
    }
    print_end(type, x, out);
    if (x.first != x.last) {
        text_add(out, " to ");
        print_end(type, interval_integer(x.last), out);
    }
    text_add(out, x.maybe_nan ? " or NaN" : "");
}

static int64_t truncated(value_type type, double x) {
    return integer_saturate(type, isnan(x) ? 0 : (wide_integer)fmax(-0x1p65, fmin(x, 0x1p65)));
}

/* In one step, since by way of double a 64-bit integer would be rounded twice. */
static double rounded(value_type to, value_type from, int64_t bits) {
    return from == TYPE_U64 ? float_nearest(to, (uint64_t)bits) : float_nearest(to, bits);
}

static interval cast_real(value_type to, interval x) {
    if (to == TYPE_F64) {
        return x;
    }
    if (to == TYPE_F32) {
        /* gcc 12 drops the rounding if it can vectorise the pair. */
        const volatile float low = (float)x.low;
        const volatile float high = (float)x.high;
        return (interval){.low = low, .high = high, .maybe_nan = x.maybe_nan};
    }
    if (type_is_half(to)) {
        x.low = float_nearest(to, x.low);
        x.high = float_nearest(to, x.high);
        return x;
    }
    if (to == TYPE_BOOL) {
        return (interval){.first = !real_holds_zero(x),
                          .last = x.maybe_nan || x.low != 0 || x.high != 0};
    }
    const interval whole = {.first = truncated(to, x.low), .last = truncated(to, x.high)};
    return x.maybe_nan ? integer_hull(to, whole, interval_integer(0)) : whole;
}

static interval cast_integer(value_type to, value_type from, interval x) {
    if (type_table[to].is_float) {
        return (interval){.low = rounded(to, from, x.first), .high = rounded(to, from, x.last)};
    }
    if (to == TYPE_BOOL) {
        return integer_apply(OP_NE, from, x, interval_integer(0));
    }
    return (interval){.first = integer_saturate(to, integer_value(from, x.first)),
                      .last = integer_saturate(to, integer_value(from, x.last))};
}

static interval bitcast(value_type to, value_type from, interval x) {
    if (x.first != x.last || x.maybe_nan) {
        return interval_anything(to);
    }
    float single = 0;
    uint32_t low_bits = (uint32_t)x.first;
    if (from == TYPE_F32) {
        single = (float)x.low;
        memcpy(&low_bits, &single, sizeof low_bits);
        x = interval_integer(low_bits);
    } else if (type_is_half(from)) {
        low_bits = half_encode(from, x.low);
        x = interval_integer(low_bits);
    }
    if (type_is_half(to)) {
        return interval_real(half_decode(to, (uint16_t)low_bits));
    }
    if (to == TYPE_F32) {
        memcpy(&single, &low_bits, sizeof single);
        return interval_real(single);
    }
    return to == TYPE_F64 ? interval_real(x.low)
                          : interval_integer(integer_wrap(to, (uint64_t)x.first));
}

interval interval_cast(value_type to, value_type from, interval x) {
    return type_table[from].is_float ? cast_real(to, x) : cast_integer(to, from, x);
}

interval interval_constant(const expr *e) {
    return type_table[e->type].is_float ? interval_real(e->real) : interval_integer(e->integer);
}

static interval choose(value_type type, interval condition, interval x, interval y) {
    if (condition.first != condition.last) {
        return interval_hull(type, x, y);
    }
    return condition.first ? x : y;
}

void interval_map(const operation *o, const column *args, int lanes, interval *out) {
    const column last = args[op_table[o->op].arity - 1];
    if (o->op == OP_WHERE) {
        for (int i = 0; i < lanes; i++) {
            out[i] = choose(o->type, *lane_of(args[0], i), *lane_of(args[1], i), *lane_of(last, i));
        }
    } else if (o->op == OP_CAST || o->op == OP_BITCAST) {
        for (int i = 0; i < lanes; i++) {
            out[i] = (o->op == OP_CAST ? interval_cast : bitcast)(o->type, o->operand_type,
                                                                  *lane_of(last, i));
        }
    } else if (op_table[o->op].draws) {
        for (int i = 0; i < lanes; i++) {
            out[i] = philox_draw(o->op, *lane_of(args[0], i), *lane_of(last, i));
        }
    } else if (type_table[o->operand_type].is_float) {
        real_map(o, args[0], last, lanes, out);
    } else {
        integer_map(o, args[0], last, lanes, out);
    }
}
