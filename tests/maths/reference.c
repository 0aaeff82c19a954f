#include "tests/maths/reference.h"

#include <float.h>
#include <math.h>
#include <string.h>

double reference_narrow(long double value, int bytes) {
    return bytes == 4 ? (float)value : (double)value;
}

static double rsqrt(double x) {
    return 1 / sqrt(x);
}

static long double precise_rsqrt(long double x) {
    return 1 / sqrtl(x);
}

static double sigmoid(double x) {
    return 1 / (1 + exp(-x));
}

static long double precise_sigmoid(long double x) {
    return 1 / (1 + expl(-x));
}

/* A square root rounded twice can differ from one rounded once. */
static long double rounded_sqrt(long double x) {
    return sqrt((double)x);
}

static long double minimum(double a, double b, int bytes) {
    return reference_narrow(isnan(a) || a < b ? a : b, bytes);
}

static long double maximum(double a, double b, int bytes) {
    return -minimum(-a, -b, bytes);
}

static long double relu(double a, double unused, int bytes) {
    (void)unused;
    return maximum(a, 0, bytes);
}

static long double cap(double a, double unused, int bytes) {
    (void)unused;
    return minimum(a, 1, bytes);
}

/* glibc's powl takes -inf to the power of -2^63 for infinite. */
static long double power(double a, double b, int bytes) {
    return bytes == 4 || isinf(a) ? pow(a, b) : powl(a, b);
}

/* The cases of pow with a constant exponent, which is counted in halves. */
#define RAISED(name, halves)                                                                       \
    static long double name(double a, double unused, int bytes) {                                  \
        (void)unused;                                                                              \
        return power(a, (halves) / 2.0, bytes);                                                    \
    }

RAISED(pow_1, 1)
RAISED(pow_minus_1, -1)
RAISED(pow_minus_2, -2)
RAISED(pow_3, 3)
RAISED(pow_minus_3, -3)
RAISED(pow_14, 14)
RAISED(pow_minus_12, -12)
RAISED(pow_31, 31)
RAISED(pow_minus_31, -31)

static long double rsqrt_of_normal(double a, double unused, int bytes) {
    (void)unused;
    return precise_rsqrt(reference_narrow(fabs(a) + 0.25, bytes));
}

static long double angle(double a, double b, int bytes) {
    return bytes == 4 ? atan2(a, b) : atan2l(a, b);
}

/* NumPy defines these two by their steps, each rounded to the type. */
static long double modulo(double a, double b, int bytes) {
    double rest = fmod(a, b);
    if (rest == 0) {
        return copysign(0, b);
    }
    return (rest < 0) == (b < 0) ? rest : reference_narrow(rest + b, bytes);
}

static long double floor_quotient(double a, double b, int bytes) {
    if (b == 0) {
        return a / b;
    }
    double rest = fmod(a, b);
    double quotient = reference_narrow(reference_narrow(a - rest, bytes) / b, bytes);
    if (rest != 0 && (rest < 0) != (b < 0)) {
        quotient = reference_narrow(quotient - 1, bytes);
    }
    if (quotient == 0) {
        return copysign(0, a / b);
    }
    return floor(quotient) + (quotient - floor(quotient) > 0.5);
}

static const reference references[] = {
    {"floor", 0, .unary = floor, .precise = floorl},
    {"ceil", 0, .unary = ceil, .precise = ceill},
    {"round", 0, .unary = rint, .precise = rintl},
    {"sqrt", 0, .unary = sqrt, .precise = rounded_sqrt},
    {"rsqrt", 4, .unary = rsqrt, .precise = precise_rsqrt},
    {"exp", 4, .unary = exp, .precise = expl},
    {"expm1", 4, .unary = expm1, .precise = expm1l},
    {"log", 4, .unary = log, .precise = logl},
    {"log1p", 4, .unary = log1p, .precise = log1pl},
    {"sin", 4, .unary = sin, .precise = sinl, .periodic = true},
    {"cos", 4, .unary = cos, .precise = cosl, .periodic = true},
    {"tan", 4, .unary = tan, .precise = tanl, .periodic = true},
    {"tanh", 4, .unary = tanh, .precise = tanhl},
    {"sigmoid", 4, .unary = sigmoid, .precise = precise_sigmoid},
    {"erf", 4, .unary = erf, .precise = erfl},
    {"min", 0, .binary = minimum, .any_zero = true},
    {"max", 0, .binary = maximum, .any_zero = true},
    {"relu", 0, .binary = relu, .any_zero = true},
    {"cap", 0, .binary = cap},
    {"floordiv", 0, .binary = floor_quotient},
    {"mod", 0, .binary = modulo},
    {"pow", 4, .binary = power},
    {"rsqrt_of_normal", 4, .binary = rsqrt_of_normal},
    {"pow_1", 4, .binary = pow_1},
    {"pow_minus_1", 4, .binary = pow_minus_1},
    {"pow_minus_2", 4, .binary = pow_minus_2},
    {"pow_3", 4, .binary = pow_3},
    {"pow_minus_3", 4, .binary = pow_minus_3},
    {"pow_14", 4, .binary = pow_14},
    {"pow_minus_12", 4, .binary = pow_minus_12},
    {"pow_31", 4, .binary = pow_31},
    {"pow_minus_31", 4, .binary = pow_minus_31},
    {"atan2", 4, .binary = angle},
    {0},
};

const reference *reference_find(const char *name) {
    for (const reference *r = references; r->name; r++) {
        if (strcmp(r->name, name) == 0) {
            return r;
        }
    }
    return NULL;
}

/* Infinity counts as the number after the largest, so a result may overflow a few ULP early. */
static double error_in_ulp(double got, long double right, int bytes) {
    int bits = bytes == 4 ? FLT_MANT_DIG : DBL_MANT_DIG;
    int top = bytes == 4 ? FLT_MAX_EXP : DBL_MAX_EXP;
    int bottom = bytes == 4 ? FLT_MIN_EXP : DBL_MIN_EXP;
    int exponent = 0;
    frexpl(right, &exponent);
    if (isinf(got) && exponent > top) {
        return 0;
    }
    long double value = isinf(got) ? ldexpl(copysign(1, got), top) : got;
    return (double)ldexpl(fabsl(value - right), bits - (exponent < bottom ? bottom : exponent));
}

static double error_of(const reference *r, int bytes, double got, long double right) {
    if (isnan(got) || isnan(right)) {
        return isnan(got) && isnan(right) ? 0 : INFINITY;
    }
    if (!signbit(got) != !signbit(right) && !(r->any_zero && got == 0)) {
        return INFINITY;
    }
    /* rsqrt(1) is no limit, and may be a last place off. */
    bool saturated = fabsl(right) == 1 && r->unary != rsqrt && r->binary != rsqrt_of_normal;
    if (r->bound == 0 || right == 0 || isinf(right) || saturated) {
        return got == reference_narrow(right, bytes) ? 0 : INFINITY;
    }
    return error_in_ulp(got, right, bytes);
}

void reference_judge(const reference *r, int bytes, finding seen, finding *worst) {
    long double right = r->binary    ? r->binary(seen.first, seen.second, bytes)
                        : bytes == 4 ? r->unary(seen.first)
                                     : r->precise(seen.first);
    seen.error = error_of(r, bytes, seen.got, right);
    if (seen.error > worst->error) {
        *worst = seen;
    }
}
