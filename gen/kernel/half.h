/* The 16-bit floats f16 and bf16, which C has no portable type for, and rounding to any float. */
#pragma once

#include "gen/kernel/type.h"

#include <stdint.h>

/* Whether the type is f16 or bf16. Such values are only loaded, stored, cast and bitcast. */
static inline bool type_is_half(value_type type) {
    return type == TYPE_F16 || type == TYPE_BF16;
}

/* The bits of the nearest value, with ties to even. A NaN keeps the top of its payload. */
uint16_t half_encode(value_type type, double value);
double half_decode(value_type type, uint16_t bits);

/* The nearest value of a float type. A long double holds every double and 64-bit integer, so each
 * is rounded just once. */
double float_nearest(value_type type, long double value);
