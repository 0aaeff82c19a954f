/* The ranges of the language's float functions, from the C library's double versions. */
#include "tuner/reference/real.h"

/* Vector maths may be 4 ULP off. In f64 the C library's own error counts too. */
static double function_ulps(const real_format *f) {
    return f->is_single ? 4.5 : 7;
}

static double sigmoid(double x) {
    const double e = exp(-fabs(x));
    return (x < 0 ? e : 1) / (1 + e);
}

static double reciprocal_root(double x) {
    return 1 / sqrt(x);
}

static double sign_of(double x) {
    return isnan(x) ? x : (x > 0) - (x < 0);
}

typedef struct {
    double (*function)(double);
    double domain; /* it gives NaN below this */
    bool is_exact;
} monotonic;

static const monotonic monotonic_table[OP_COUNT] = {
    [OP_SIGN] = {sign_of, -INFINITY, true}, [OP_FLOOR] = {floor, -INFINITY, true},
    [OP_CEIL] = {ceil, -INFINITY, true},    [OP_ROUND] = {nearbyint, -INFINITY, true},
    [OP_SQRT] = {sqrt, -0.0, false},        [OP_RSQRT] = {reciprocal_root, -0.0, false},
    [OP_EXP] = {exp, -INFINITY, false},     [OP_EXPM1] = {expm1, -INFINITY, false},
    [OP_LOG] = {log, -0.0, false},          [OP_LOG1P] = {log1p, -1, false},
    [OP_TANH] = {tanh, -INFINITY, false},   [OP_SIGMOID] = {sigmoid, -INFINITY, false},
    [OP_ERF] = {erf, -INFINITY, false},
};

static interval at_both_ends(double (*function)(double), interval x) {
    interval result = interval_real(function(x.low));
    if (x.first != x.last) {
        result = real_hull(result, interval_real(function(x.high)));
    }
    result.maybe_nan |= x.maybe_nan;
    return result;
}

/* A zero that comes of a zero or an infinity is no underflow, so it has no error. */
static interval approximate(const real_format *f, interval x, interval result) {
    const bool is_limit = x.low == x.high && (x.low == 0 || isinf(x.low));
    return is_limit && result.low == 0 ? result : real_widen(f, result, function_ulps(f));
}

static interval apply_monotonic(const real_format *f, op o, interval x) {
    const monotonic *m = &monotonic_table[o];
    if (x.low < m->domain && x.high >= m->domain) {
        x.low = m->domain;
        x.maybe_nan = true;
    }
    interval result = at_both_ends(m->function, x);
    if (o == OP_RSQRT && signbit(x.low) && !signbit(x.high)) {
        result.high = INFINITY;
    }
    if (o == OP_SIGN && real_holds_zero(x)) {
        result = real_hull(result, real_zero_of_either_sign());
    }
    return m->is_exact ? result : approximate(f, x, result);
}

static interval apply_periodic(const real_format *f, op o, interval x) {
    double (*const wave)(double) = o == OP_SIN ? sin : cos;
    interval result = at_both_ends(o == OP_TAN ? tan : wave, x);
    const double width = x.high - x.low;
    if (width > 0 && o == OP_TAN) {
        if (width > 1 || tan(x.low) > tan(x.high)) {
            return real_anything();
        }
    } else if (width > 0) {
        /* With a second derivative within 1, this is how far it can bulge between the ends. */
        const double bulge = width * width / 8;
        result.low = fmax(result.low - bulge, -1);
        result.high = fmin(result.high + bulge, 1);
    }
    return approximate(f, x, result);
}

static interval angle(const real_format *f, interval y, interval x) {
    interval result = real_corners(atan2, y, x);
    if (!real_is_nan(result) && signbit(y.low) && !signbit(y.high) && signbit(x.low)) {
        result.low = -M_PI;
        result.high = M_PI;
    }
    return real_widen(f, result, function_ulps(f));
}

static interval power(const real_format *f, interval x, interval y) {
    const bool whole = y.low == y.high && y.low == floor(y.low) && isfinite(y.low);
    interval result = real_corners(pow, x, y);
    if (real_is_known(x) && real_is_known(y)) {
        result.maybe_nan = real_is_nan(result); /* pow(NaN, 0) and pow(1, NaN) are 1 */
    } else if (x.maybe_nan || y.maybe_nan || (signbit(x.low) && !whole)) {
        return real_anything();
    } else if (signbit(x.low) && !signbit(x.high)) {
        result = real_hull(result, real_corners(pow, real_zero_of_either_sign(), y));
    }
    /* A small whole power may be multiplied out. */
    return real_widen(f, result, function_ulps(f) + (whole ? fmin(fabs(y.low), 64) / 2 : 0));
}

/* The remainder takes the divisor's sign. */
static double floor_remainder(double x, double y) {
    const double rest = fmod(x, y);
    return rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;
}

static double floor_quotient(double x, double y) {
    if (y == 0) {
        return x / y;
    }
    const double rest = fmod(x, y);
    return nearbyint((x - rest) / y) - (rest != 0 && (rest < 0) != (y < 0));
}

static interval with_either_zero(interval x) {
    return real_holds_zero(x) ? real_hull(x, real_zero_of_either_sign()) : x;
}

static interval floor_divide(const real_format *f, interval x, interval y) {
    if (!real_is_known(x) || !real_is_known(y)) {
        if (!real_is_finite(x) || !real_is_finite(y)) {
            return real_anything();
        }
        const interval steps = at_both_ends(floor, real_divide(f, x, y));
        return with_either_zero(real_hull(steps, real_corners(floor_quotient, x, y)));
    }
    const interval result = interval_real(floor_quotient(x.low, y.low));
    if (fabs(result.low) < f->integers / 8) {
        return with_either_zero(result);
    }
    return at_both_ends(floor, real_widen(f, result, function_ulps(f)));
}

static interval modulo(const real_format *f, interval x, interval y) {
    if (real_is_known(x) && real_is_known(y)) {
        return with_either_zero(real_widen(f, real_corners(floor_remainder, x, y), 1));
    }
    if (!real_is_finite(x) || !real_is_finite(y) || real_holds_zero(y)) {
        return real_anything();
    }
    const interval steps = floor_divide(f, x, y);
    if (steps.low != steps.high) {
        return real_hull(real_zero_of_either_sign(), y);
    }
    return with_either_zero(real_subtract(f, x, real_multiply(f, steps, y)));
}

interval real_function(const real_format *f, op o, interval x, interval y) {
    switch (o) {
    case OP_FLOORDIV:
        return floor_divide(f, x, y);
    case OP_MOD:
        return modulo(f, x, y);
    case OP_POW:
        return power(f, x, y);
    case OP_ATAN2:
        return angle(f, x, y);
    case OP_SIN:
    case OP_COS:
    case OP_TAN:
        return apply_periodic(f, o, x);
    default:
        return apply_monotonic(f, o, x);
    }
}
