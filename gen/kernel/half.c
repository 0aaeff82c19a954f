#include "gen/kernel/half.h"

#include <float.h>
#include <math.h>
#include <string.h>

_Static_assert(LDBL_MANT_DIG >= 64, "a long double must hold any 64-bit integer");

enum { SIGN = 0x8000, DOUBLE_FRACTION = 52, DOUBLE_BIAS = 1023 };

typedef struct {
    int fraction, bias; /* the stored digits, and the exponent field of 1.0 */
    uint16_t infinity;
    double least, normal; /* the smallest positive value, and the smallest normal one */
} half_format;

static const half_format *format_of(value_type type) {
    static const half_format ieee = {10, 15, 0x7c00, 0x1p-24, 0x1p-14};
    static const half_format brain = {7, 127, 0x7f80, 0x1p-133, 0x1p-126};
    return type == TYPE_F16 ? &ieee : &brain;
}

static uint64_t bits_of(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static double double_of(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static uint64_t encode_magnitude(const half_format *f, double size) {
    const int dropped = DOUBLE_FRACTION - f->fraction;
    if (isnan(size)) {
        const uint64_t quiet = 1U << (f->fraction - 1);
        return f->infinity | quiet | ((bits_of(size) >> dropped) & (quiet - 1));
    }
    if (size < f->normal) {
        return (uint64_t)rint(size / f->least);
    }
    uint64_t bits = bits_of(size) - ((uint64_t)(DOUBLE_BIAS - f->bias) << DOUBLE_FRACTION);
    bits += (UINT64_C(1) << (dropped - 1)) - 1 + ((bits >> dropped) & 1);
    return bits >> dropped < f->infinity ? bits >> dropped : f->infinity;
}

uint16_t half_encode(value_type type, double value) {
    return (uint16_t)((signbit(value) ? SIGN : 0) | encode_magnitude(format_of(type), fabs(value)));
}

double half_decode(value_type type, uint16_t bits) {
    const half_format *f = format_of(type);
    const uint64_t magnitude = bits & (SIGN - 1);
    const uint64_t rebias = (uint64_t)(DOUBLE_BIAS - f->bias) << DOUBLE_FRACTION;
    double size = double_of((magnitude << (DOUBLE_FRACTION - f->fraction)) + rebias);
    if (magnitude >= f->infinity) {
        size = magnitude == f->infinity ? INFINITY : NAN;
    } else if (magnitude >> f->fraction == 0) {
        size = (double)magnitude * f->least;
    }
    return bits & SIGN ? -size : size;
}

/* Of the two doubles around an inexact value, the odd one: it is no tie in a narrower type. */
static double round_to_odd(long double value) {
    const double nearest = (double)value;
    if (nearest == value || isnan(nearest) || bits_of(nearest) & 1) {
        return nearest;
    }
    return nextafter(nearest, value > nearest ? INFINITY : -INFINITY);
}

double float_nearest(value_type type, long double value) {
    if (type_is_half(type)) {
        return half_decode(type, half_encode(type, round_to_odd(value)));
    }
    return type == TYPE_F32 ? (float)value : (double)value;
}
