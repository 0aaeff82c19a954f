#include "base/random.h"
#include "tuner/reference/interval.h"

#include <criterion/criterion.h>
#include <float.h>
#include <math.h>

static interval pick(rng *r, value_type type) {
    static const double reals[] = {0, 1, 2, 0.5, 3.25, 1e-40, 1e30, 100, FLT_MAX, INFINITY, NAN};
    static const double integers[] = {0, 1, 2, 5, 31, 33, 1000, 3e9, 1e19};
    const bool is_float = type_table[type].is_float;
    double value = is_float ? reals[rng_below(r, COUNT_OF(reals))]
                            : integers[rng_below(r, COUNT_OF(integers))];
    value = rng_below(r, 3) ? value : 8 * rng_unit(r);
    return interval_cast(type, TYPE_F64, interval_real(rng_below(r, 2) ? value : -value));
}

static value_type result_of(op o, value_type type) {
    return op_table[o].gives_bool ? TYPE_BOOL : op_table[o].draws ? TYPE_U32 : type;
}

static interval apply(op o, value_type type, interval x, interval y) {
    const operation step = {.op = o, .type = result_of(o, type), .operand_type = type};
    interval result;
    interval_map(&step, (column[]){{.values = &x}, {.values = &y}}, 1, &result);
    return result;
}

static bool overlap(value_type type, interval x, interval y) {
    return (x.maybe_nan && y.maybe_nan) ||
           interval_allows(type, x, (interval){.first = y.first, .last = y.first}) ||
           interval_allows(type, y, (interval){.first = x.first, .last = x.first});
}

/* Whatever is right for one value of a doubtful operand must be allowed for the whole. */
static void expect_inclusion(op o, value_type type, rng *r) {
    const interval x = pick(r, type);
    const interval y = pick(r, type);
    const interval wide_x =
        interval_hull(type, interval_hull(type, x, pick(r, type)), pick(r, type));
    const interval wide_y = rng_below(r, 2) ? y : interval_hull(type, y, pick(r, type));
    const bool is_unary = op_table[o].arity == 1;
    const interval narrow = apply(o, type, x, is_unary ? x : y);
    const interval wide = apply(o, type, wide_x, is_unary ? wide_x : wide_y);
    const bool is_nan = narrow.maybe_nan && isnan(narrow.low);
    if (is_nan
            ? !wide.maybe_nan
            : (wide.maybe_nan && isnan(wide.low)) || !overlap(result_of(o, type), wide, narrow)) {
        text all = text_new(arena_create());
        const interval shown[] = {x, y, wide_x, wide_y, narrow, wide};
        for (int i = 0; i < COUNT_OF(shown); i++) {
            interval_print(type, shown[i], &all);
            text_add(&all, "; ");
        }
        cr_assert_fail("%s of %s: %s", op_table[o].name, type_table[type].name, all.data);
    }
}

Test(intervals, every_operation_on_a_range_takes_in_its_members) {
    static const value_type types[] = {TYPE_F32, TYPE_F64, TYPE_I32, TYPE_U32, TYPE_I64, TYPE_U64};
    rng r = {1};
    for (op o = OP_NEG; o < OP_COUNT; o++) {
        for (int t = 0; t < COUNT_OF(types) && (o < OP_AND || o > OP_WHERE); t++) {
            const bool is_float = type_table[types[t]].is_float;
            const bool applies = is_float ? !op_table[o].integers_only : !op_table[o].floats_only;
            for (int i = 0; applies && i < 20000; i++) {
                expect_inclusion(o, types[t], &r);
            }
        }
    }
}
