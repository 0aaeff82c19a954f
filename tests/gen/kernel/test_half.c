#include "gen/kernel/half.h"

#include <criterion/criterion.h>
#include <math.h>

static const value_type halves[] = {TYPE_F16, TYPE_BF16};

Test(half, known_values_have_their_bits) {
    cr_expect_eq(half_encode(TYPE_F16, 1), 0x3c00);
    cr_expect_eq(half_encode(TYPE_F16, -65519), 0xfbff);
    cr_expect_eq(half_encode(TYPE_F16, 65520), 0x7c00);
    cr_expect_eq(half_encode(TYPE_F16, 6e-8), 1);
    cr_expect_eq(half_encode(TYPE_BF16, -0.0), 0x8000);
    cr_expect_eq(half_encode(TYPE_BF16, 1.00390625), 0x3f80);
    cr_expect_eq(half_encode(TYPE_BF16, 1e300), 0x7f80);
    cr_expect(isnan(half_decode(TYPE_BF16, half_encode(TYPE_BF16, NAN))));
}

Test(half, a_tie_goes_to_the_even_neighbour_and_all_else_to_the_nearer) {
    for (const value_type *type = halves; type < halves + 2; type++) {
        int wrong = 0;
        for (uint16_t bits = 0; isfinite(half_decode(*type, bits + 1)); bits++) {
            const double low = half_decode(*type, bits);
            const double tie = (low + half_decode(*type, bits + 1)) / 2;
            wrong += half_encode(*type, low) != bits ||
                     half_encode(*type, nextafter(tie, 0)) != bits ||
                     half_encode(*type, tie) != bits + (bits & 1) ||
                     half_encode(*type, nextafter(tie, INFINITY)) != bits + 1;
        }
        cr_expect_eq(wrong, 0);
    }
}

Test(half, a_long_integer_is_rounded_once) {
    const int64_t tie = (INT64_C(1) << 62) + (INT64_C(1) << 54);
    cr_expect_eq(float_nearest(TYPE_BF16, tie), 0x1p62);
    cr_expect_eq(float_nearest(TYPE_BF16, tie + 1), 0x1.02p62);
}
