#include "tuner/reference/real.h"

#include <float.h>

/* A rounding is half an ULP. The rest covers the reference's own rounding in f64, and an addend
 * that was folded into the sum beside it. A quotient may be a product with a reciprocal. */
static const double ARITHMETIC_ULPS = 1.5;
static const double DIVIDE_ULPS = 2.5;

const real_format *real_format_of(value_type type) {
    static const real_format single = {0x1p-24, FLT_MAX, FLT_MIN, 0x1p-147, 0x1p24, true};
    static const real_format twice = {0x1p-53, DBL_MAX, DBL_MIN, 0x1p-1071, 0x1p53, false};
    static const real_format half = {0x1p-11, 65504, 0x1p-14, 0x1p-22, 0x1p11, false};
    static const real_format brain = {0x1p-8, 0x1.fep127, FLT_MIN, 0x1p-131, 0x1p8, false};
    if (type == TYPE_F16 || type == TYPE_BF16) {
        return type == TYPE_F16 ? &half : &brain;
    }
    return type == TYPE_F64 ? &twice : &single;
}

interval real_anything(void) {
    return (interval){.low = -INFINITY, .high = INFINITY, .maybe_nan = true};
}

static bool precedes(double x, double y) {
    return x < y || (x == y && signbit(x));
}

interval real_hull(interval x, interval y) {
    interval both = real_is_nan(x) ? y : x;
    both.low = precedes(y.low, both.low) ? y.low : both.low;
    both.high = precedes(both.high, y.high) ? y.high : both.high;
    both.maybe_nan = x.maybe_nan || y.maybe_nan;
    return both;
}

static double raised(const real_format *f, double x, double share) {
    if (isinf(x)) {
        return x;
    }
    double result = x + (fabs(x) * share) + f->tiny;
    if (signbit(x) && result >= 0) {
        return -0.0;
    }
    return fabs(result) > f->largest ? copysign(INFINITY, result) : result;
}

interval real_widen(const real_format *f, interval x, double ulps) {
    const double share = 2 * ulps * f->unit;
    x.low = -raised(f, -x.low, share);
    x.high = raised(f, x.high, share);
    return x;
}

interval real_corners(double (*function)(double, double), interval x, interval y) {
    interval all = interval_real(function(x.low, y.low));
    if (x.first != x.last || y.first != y.last) {
        all = real_hull(all, interval_real(function(x.low, y.high)));
        all = real_hull(all, interval_real(function(x.high, y.low)));
        all = real_hull(all, interval_real(function(x.high, y.high)));
    }
    const bool surely_nan = real_is_nan(x) || real_is_nan(y);
    if (all.maybe_nan && !surely_nan && (x.low != x.high || y.low != y.high)) {
        return real_anything();
    }
    all.maybe_nan |= x.maybe_nan || y.maybe_nan;
    return all;
}

static bool is_point(interval x) {
    return x.low == x.high;
}

static bool is_zero(interval x) {
    return x.low == 0 && x.high == 0;
}

static bool is_unbounded(interval x) {
    return isinf(x.low) || isinf(x.high);
}

static bool is_infinite(interval x) {
    return is_point(x) && isinf(x.low);
}

static double plus(double x, double y) {
    return x + y;
}

static double times(double x, double y) {
    return x * y;
}

static double over(double x, double y) {
    return x / y;
}

static interval negate(interval x) {
    return (interval){.low = -x.high, .high = -x.low, .maybe_nan = x.maybe_nan};
}

static interval magnitude(interval x) {
    if (real_is_nan(x) || !signbit(x.low)) {
        return x;
    }
    if (signbit(x.high)) {
        return negate(x);
    }
    return (interval){.low = 0, .high = fmax(-x.low, x.high), .maybe_nan = x.maybe_nan};
}

static bool is_exact_sum(const real_format *f, double x, double y, double sum) {
    return f->is_single ? (float)sum == sum : sum - x == y && sum - y == x;
}

static interval add(const real_format *f, interval x, interval y) {
    if (!real_is_finite(x) || !real_is_finite(y)) {
        return real_widen(f, real_corners(plus, x, y), ARITHMETIC_ULPS);
    }
    const interval sum = {.low = x.low + y.low, .high = x.high + y.high};
    const bool exact = is_point(x) && is_point(y) && is_exact_sum(f, x.low, y.low, sum.low);
    return exact ? sum : real_widen(f, sum, ARITHMETIC_ULPS);
}

interval real_subtract(const real_format *f, interval x, interval y) {
    return add(f, x, negate(y));
}

static bool is_exact_product(const real_format *f, double x, double y, double product) {
    if (f->is_single) {
        return (float)product == product;
    }
    /* Near underflow the remainder itself is lost. */
    return x == 0 || y == 0 || (fabs(product) > 0x1p-960 && fma(x, y, -product) == 0);
}

/* A product that overflows may live on inside a fused multiply-add. */
static interval keep_finite_side(const real_format *f, interval x) {
    x.low = x.low > f->largest ? f->largest : x.low;
    x.high = x.high < -f->largest ? -f->largest : x.high;
    return x;
}

interval real_multiply(const real_format *f, interval x, interval y) {
    interval product = real_corners(times, x, y);
    product.maybe_nan |=
        (real_holds_zero(x) && is_unbounded(y)) || (real_holds_zero(y) && is_unbounded(x));
    if (is_zero(x) || is_zero(y) || is_infinite(x) || is_infinite(y) ||
        (is_point(x) && is_point(y) && is_exact_product(f, x.low, y.low, product.low))) {
        return product;
    }
    return real_widen(f, keep_finite_side(f, product), ARITHMETIC_ULPS);
}

interval real_square(const real_format *f, interval x) {
    return real_multiply(f, magnitude(x), magnitude(x));
}

static interval quotient(const real_format *f, interval x, interval y) {
    interval result = real_corners(over, x, y);
    if (!real_is_nan(result) && signbit(y.low) && !signbit(y.high)) {
        result.low = -INFINITY;
        result.high = INFINITY;
    }
    result.maybe_nan |= real_holds_zero(x) && real_holds_zero(y);
    if (is_zero(x) || is_zero(y) || is_infinite(x) || is_infinite(y)) {
        return result;
    }
    return real_widen(f, keep_finite_side(f, result), DIVIDE_ULPS);
}

interval real_divide(const real_format *f, interval x, interval y) {
    const interval size = magnitude(y);
    const interval direct = quotient(f, x, y);
    if (size.low < f->normal || size.high > 1 / f->normal) {
        /* Here the reciprocal overflows or loses digits. */
        return real_hull(direct, real_multiply(f, x, quotient(f, interval_real(1), y)));
    }
    return direct;
}

static inline double least_of(double x, double y) {
    return x < y ? x : y;
}

static inline double most_of(double x, double y) {
    return x > y ? x : y;
}

interval real_extreme(bool greatest, interval x, interval y) {
    if (real_is_nan(x) || real_is_nan(y)) {
        return interval_real(NAN);
    }
    interval result = {.low = greatest ? most_of(x.low, y.low) : least_of(x.low, y.low),
                       .high = greatest ? most_of(x.high, y.high) : least_of(x.high, y.high),
                       .maybe_nan = x.maybe_nan || y.maybe_nan};
    if (real_holds_zero(x) && real_holds_zero(y)) {
        result = real_hull(result, real_zero_of_either_sign());
    }
    return result;
}

static interval truth(bool may_hold, bool may_fail) {
    return (interval){.first = !may_fail, .last = may_hold};
}

/* Comparisons with a NaN bound are false, which is the right answer for each of these. */
static interval compare(op o, interval x, interval y) {
    const bool nan = x.maybe_nan || y.maybe_nan;
    const bool may_equal = x.low <= y.high && y.low <= x.high;
    const bool may_differ = nan || x.low < y.high || y.low < x.high;
    switch (o) {
    case OP_LT:
        return truth(x.low < y.high, nan || x.high >= y.low);
    case OP_LE:
        return truth(x.low <= y.high, nan || x.high > y.low);
    case OP_GT:
        return truth(x.high > y.low, nan || x.low <= y.high);
    case OP_GE:
        return truth(x.high >= y.low, nan || x.low < y.high);
    case OP_EQ:
        return truth(may_equal, may_differ);
    case OP_NE:
        return truth(may_differ, may_equal);
    default:
        return truth(x.maybe_nan, !real_is_nan(x));
    }
}

static interval shortened(const real_format *f, interval x, int bits) {
    int exponent = 0;
    const double digits = ldexp(frexp(x.low, &exponent), bits);
    const bool is_subnormal = magnitude(x).low < f->normal && !is_zero(x);
    if (is_point(x) && digits == floor(digits) && !is_subnormal) {
        return x;
    }
    real_format shorter = *f;
    shorter.tiny = ldexp(f->normal, 1 - bits);
    return real_widen(&shorter, x, ldexp(1, -bits) / f->unit);
}

static interval apply(const operation *o, const real_format *f, interval x, interval y) {
    switch (o->op) {
    case OP_NEG:
        return negate(x);
    case OP_ADD:
        return add(f, x, y);
    case OP_SUB:
        return real_subtract(f, x, y);
    case OP_MUL:
        if (o->factor_bits) {
            x = shortened(f, x, o->factor_bits);
            y = shortened(f, y, o->factor_bits);
        }
        return o->is_square ? real_square(f, x) : real_multiply(f, x, y);
    case OP_DIV:
        return real_divide(f, x, y);
    case OP_MIN:
    case OP_MAX:
        return real_extreme(o->op == OP_MAX, x, y);
    case OP_ABS:
        return magnitude(x);
    default:
        return op_table[o->op].gives_bool ? compare(o->op, x, y) : real_function(f, o->op, x, y);
    }
}

/* The ends of a sum, product or quotient before rounding. NaN if an operand is not finite. */
static inline void plain_ends(op o, const interval *x, const interval *y, double *low,
                              double *high) {
    if (o == OP_ADD || o == OP_SUB) {
        *low = o == OP_ADD ? x->low + y->low : x->low - y->high;
        *high = o == OP_ADD ? x->high + y->high : x->high - y->low;
    } else if (o == OP_MUL && x->first == x->last && y->first == y->last) {
        *low = *high = x->low * y->low;
    } else {
        const double a = o == OP_MUL ? x->low * y->low : x->low / y->low;
        const double b = o == OP_MUL ? x->low * y->high : x->low / y->high;
        const double c = o == OP_MUL ? x->high * y->low : x->high / y->low;
        const double d = o == OP_MUL ? x->high * y->high : x->high / y->high;
        *low = least_of(least_of(a, b), least_of(c, d)) + (0 * (a + b + c + d));
        *high = most_of(most_of(a, b), most_of(c, d));
    }
}

/* Nearly all of the reference's time goes to arithmetic on numbers that are far from 0 and from
 * overflow. This does those lanes without the special cases, and is inlined for each `kind`. */
__attribute__((always_inline)) static inline void
map_arithmetic(op kind, const operation *o, column x, column y, int lanes, interval *restrict out) {
    const real_format f = *real_format_of(o->operand_type);
    const double ulps = kind == OP_DIV ? DIVIDE_ULPS : ARITHMETIC_ULPS;
    const double share = 2 * ulps * f.unit;
    const double least = f.normal * 0x1p32;
    const double most = 1 / least;
    for (int i = 0; i < lanes; i++) {
        const interval *a = lane_of(x, i);
        const interval *b = lane_of(y, i);
        double low = 0;
        double high = 0;
        plain_ends(kind, a, b, &low, &high);
        const bool is_plain =
            !a->maybe_nan && !b->maybe_nan && fabs(low) + fabs(high) < most &&
            (kind != OP_DIV || (b->low * b->high > least && fabs(b->low + b->high) < most)) &&
            (!o->is_square || low >= 0);
        const bool is_exact =
            is_plain && is_point(*a) && is_point(*b) && kind != OP_DIV &&
            (kind == OP_MUL ? is_exact_product(&f, a->low, b->low, low)
                            : is_exact_sum(&f, a->low, kind == OP_ADD ? b->low : -b->low, low));
        const bool keeps_signs =
            is_exact ? kind != OP_MUL || (a->first == a->last && b->first == b->last)
                     : least_of(fabs(low), fabs(high)) > least;
        if (__builtin_expect(is_plain && keeps_signs, true)) {
            out[i].low = is_exact ? low : low - (fabs(low) * share);
            out[i].high = is_exact ? high : high + (fabs(high) * share);
            out[i].maybe_nan = false;
        } else if (real_is_nan(*a) || real_is_nan(*b)) {
            out[i] = interval_real(NAN);
        } else {
            out[i] = apply(o, &f, *a, *b);
        }
    }
}

void real_map(const operation *o, column x, column y, int lanes, interval *out) {
    if (o->op == OP_ADD) {
        map_arithmetic(OP_ADD, o, x, y, lanes, out);
    } else if (o->op == OP_SUB) {
        map_arithmetic(OP_SUB, o, x, y, lanes, out);
    } else if (o->op == OP_MUL && !o->factor_bits) {
        map_arithmetic(OP_MUL, o, x, y, lanes, out);
    } else if (o->op == OP_DIV) {
        map_arithmetic(OP_DIV, o, x, y, lanes, out);
    } else {
        for (int i = 0; i < lanes; i++) {
            out[i] = apply(o, real_format_of(o->operand_type), *lane_of(x, i), *lane_of(y, i));
        }
    }
}
