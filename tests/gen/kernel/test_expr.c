#include "tests/gen/kernel/fixture.h"

#include <math.h>
#include <string.h>

TestSuite(expr, .init = set_up, .fini = tear_down);

Test(expr, constants_fit_their_type) {
    cr_expect_eq(expr_integer(a, TYPE_I8, 200)->integer, -56);
    cr_expect_eq(expr_integer(a, TYPE_U32, -1)->integer, 4294967295);
    cr_expect_eq(expr_integer(a, TYPE_BOOL, 256)->integer, 1);
    cr_expect_eq(expr_real(a, TYPE_F32, 0.1)->real, (double)0.1F);
    cr_expect_eq(expr_real(a, TYPE_F64, 0.1)->real, 0.1);
    cr_expect_not(expr_equal(expr_real(a, TYPE_F32, 0.0), expr_real(a, TYPE_F32, -0.0)));
    cr_expect(expr_equal(expr_real(a, TYPE_F32, NAN), expr_real(a, TYPE_F32, NAN)));
}

Test(expr, integer_constants_fold_as_the_language_says) {
    static const struct {
        op o;
        value_type type;
        int64_t x, y, result;
    } cases[] = {
        {OP_FLOORDIV, TYPE_I32, -7, 2, -4},    {OP_MOD, TYPE_I32, -7, 2, 1},
        {OP_MOD, TYPE_I32, 7, -2, -1},         {OP_FLOORDIV, TYPE_I32, INT32_MIN, -1, INT32_MIN},
        {OP_MOD, TYPE_I64, INT64_MIN, -1, 0},  {OP_FLOORDIV, TYPE_I32, 5, 0, 0},
        {OP_MOD, TYPE_I32, 5, 0, 0},           {OP_FLOORDIV, TYPE_U64, -1, 2, INT64_MAX},
        {OP_MUL, TYPE_U64, -1, -1, 1},         {OP_ADD, TYPE_I32, INT32_MAX, 1, INT32_MIN},
        {OP_LT, TYPE_U64, 1, -1, 1},           {OP_SHL, TYPE_I32, 1, 32, 0},
        {OP_SHR, TYPE_I32, -8, -1, -1},        {OP_SHR, TYPE_U64, -1, 64, 0},
        {OP_POW, TYPE_I64, -2, 63, INT64_MIN}, {OP_POW, TYPE_I32, 2, -1, 0},
        {OP_POW, TYPE_I32, -1, -3, -1},        {OP_POW, TYPE_I32, 0, 0, 1},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        const expr *folded = expr_binary(a, cases[i].o, expr_integer(a, cases[i].type, cases[i].x),
                                         expr_integer(a, cases[i].type, cases[i].y));
        cr_expect(expr_is_integer(folded, cases[i].result), "case %d: %s", i, printed(folded));
    }
}

Test(expr, casts_saturate_and_bitcasts_wrap) {
    cr_expect(expr_is_integer(expr_convert(a, OP_CAST, TYPE_U8, I64(300)), 255));
    cr_expect(expr_is_integer(expr_convert(a, OP_BITCAST, TYPE_U8, I64(300)), 44));
    cr_expect(expr_is_integer(expr_real(a, TYPE_I32, 3e9), INT32_MAX));
    cr_expect(expr_is_integer(expr_real(a, TYPE_U8, NAN), 0));
    const expr *highest = expr_integer(a, TYPE_U64, -1);
    cr_expect(expr_is_integer(expr_convert(a, OP_CAST, TYPE_I64, highest), INT64_MAX));
    cr_expect_eq(expr_convert(a, OP_CAST, TYPE_F64, highest)->real, 0x1p64);
}

Test(expr, overflow_stays_for_evaluation_to_find) {
    const expr *cases[] = {OP(ADD, I64(INT64_MAX), I64(1)), OP(MUL, I64(1L << 32), I64(1L << 31)),
                           OP(POW, I64(2), I64(64)), OP(SHL, I64(1), I64(63)),
                           expr_unary(a, OP_NEG, I64(INT64_MIN))};
    int64_t value;
    for (int i = 0; i < COUNT_OF(cases); i++) {
        cr_expect_not(expr_evaluate(cases[i], &(bindings){0}, &value), "case %d", i);
    }
    const expr *spared = OP(OR, OP(EQ, SIZE_M, I64(0)), OP(GT, cases[0], I64(0)));
    cr_expect(expr_evaluate(spared, &(bindings){.sizes = (int64_t[]){0}}, &value) && value == 1);
    cr_expect_not(expr_evaluate(spared, &(bindings){.sizes = (int64_t[]){1}}, &value));
}

Test(expr, sums_collect_and_cancel) {
    cr_expect_str_eq(printed(OP(ADD, OP(SUB, SIZE_M, I64(1)), I64(1))), "M");
    cr_expect_str_eq(printed(OP(SUB, OP(ADD, SIZE_M, INDEX_K), OP(ADD, INDEX_K, SIZE_M))), "0");
    const expr *scaled = OP(MUL, OP(SUB, INDEX_M, I64(1)), I64(2));
    cr_expect_str_eq(printed(OP(SUB, OP(ADD, SIZE_K, scaled), INDEX_K)), "2 * m + K - k - 2");
}

Test(expr, float_arithmetic_is_left_alone) {
    const expr *x = expr_convert(a, OP_CAST, TYPE_F32, SIZE_M);
    const expr *zero = expr_real(a, TYPE_F32, 0);
    cr_expect_str_eq(printed(OP(MUL, OP(ADD, x, zero), zero)), "(f32(M) + 0.0) * 0.0");
    cr_expect_str_eq(printed(OP(EQ, x, OP(SUB, x, x))), "f32(M) == f32(M) - f32(M)");
}

Test(expr, linear_subscripts_split) {
    const expr *step;
    const expr *rest;
    const expr *address = OP(SUB, OP(MUL, OP(ADD, INDEX_M, I64(1)), SIZE_K), INDEX_K);
    cr_assert(expr_linear(a, address, 0, &step, &rest));
    cr_expect_str_eq(printed(step), "K");
    cr_expect_str_eq(printed(rest), "K - k");
    cr_expect_not(expr_linear(a, OP(MUL, INDEX_M, INDEX_M), 0, &step, &rest));
    cr_expect_not(expr_linear(a, OP(FLOORDIV, INDEX_M, I64(2)), 0, &step, &rest));
}

Test(expr, indices_are_substituted_all_at_once) {
    const expr *swapped[] = {INDEX_K, INDEX_M};
    cr_expect_str_eq(printed(expr_substitute(a, OP(SUB, INDEX_M, INDEX_K), swapped, 2)), "k - m");
}

Test(expr, heavily_shared_graphs_stay_cheap) {
    const expr *e = tower(OP_MUL, INDEX_M);
    const expr *with[] = {SIZE_M};
    int64_t value;
    cr_expect_eq(e->weight, INT64_MAX);
    cr_expect(expr_equal(expr_substitute(a, e, with, 1), tower(OP_MUL, SIZE_M)));
    cr_expect_not(expr_uses(e, OP_SIZE, -1));
    cr_expect(expr_evaluate(e, &(bindings){.indices = (int64_t[]){-1}}, &value) && value == 1);
    cr_expect_lt(strlen(printed(e)), 100000);
    const expr *step;
    const expr *rest;
    cr_expect(expr_linear(a, tower(OP_ADD, INDEX_M), 0, &step, &rest));
}

Test(expr, a_substitution_that_folds_to_an_index_is_not_made_twice) {
    const expr *before = OP(SUB, INDEX_M, I64(1));
    cr_expect(expr_equal(expr_substitute(a, OP(ADD, INDEX_M, I64(1)), &before, 1), INDEX_M));
}
