#include "tests/gen/check/formulas.h"

#include <criterion/criterion.h>

static void expect_type(const char *value, const char *type) {
    arena *a = arena_create();
    expect_lowered(arena_format(a, "t[i] = %s for i in 0..N; y[i] = t[i]", value),
                   arena_format(a, "temporary t: %s[N]", type));
    arena_destroy(a);
}

static void expect_value(const char *value, int64_t expected) {
    arena *a = arena_create();
    const kernel *k = kernel_from(a, formula_spec(a, arena_format(a, "t = %s; y[i] = t", value)));
    cr_expect(expr_is_integer(k->statements[0].value, expected), "%s", value);
    arena_destroy(a);
}

Test(typing, integers_compute_in_32_bits_or_the_widest_operand) {
    expect_type("b[i] + b[i]", "i32");
    expect_type("flag[i] + flag[i]", "i32");
    expect_type("k[i] + u[i]", "u32");
    expect_type("u[i] + i", "i64");
    expect_type("q[i] + i", "u64");
    expect_type("sum(b[j] for j)", "i32");
    expect_type("argmax(x[j] for j)", "i64");
    expect_type("any(x[j] for j)", "bool");
    expect_type("u8(x[i])", "u8");
}

Test(typing, an_integer_literal_takes_the_type_it_meets_if_it_fits) {
    expect_type("k[i] + 2147483647", "i32");
    expect_type("k[i] + 2147483648", "i64");
    expect_type("u[i] + 4294967295", "u32");
    expect_type("u[i] + -1", "i64");
    expect_type("k[i] * (2**4 - 1)", "i32");
    expect_type("k[i] * where(flag[i], 1, -1)", "i32");
    expect_type("q[i] * 0x9E37_79B9_7F4A_7C15", "u64");
    expect_type("7", "i64");
}

Test(typing, weak_floats_take_the_float_they_meet) {
    expect_type("k[i] / 3", "f32");
    expect_type("x[i] * q[i]", "f32");
    expect_type("mean(k[j] for j)", "f32");
    expect_lowered("y[i] = f64(x[i]) * (1 / sqrt(N))", "f64(x[i]) * (1.0 / sqrt(f64(N)))");
    expect_lowered("y[i] = f64(x[i]) * 0.1", "* 0.1)");
}

Test(typing, an_f64_array_makes_lone_floats_f64) {
    arena *a = arena_create();
    const kernel *k = kernel_from(a, "name: k\noutputs: {y: f64, z: f32}\n"
                                     "compute: [t = 1 / 3, y = t, z = f32(1) * 0.1]");
    cr_assert_eq(k->arrays[2].type, TYPE_F64);
    cr_assert_eq(k->statements[2].value->type, TYPE_F32);
    arena_destroy(a);
}

/* Just above the midpoint of two floats, but by way of a double it lands on it and goes to even. */
Test(typing, a_literal_is_rounded_once) {
    arena *a = arena_create();
    const kernel *k = kernel_from(a, "name: k\noutputs: {y: f32, z: f64}\n"
                                     "compute: [y = 1.00000005960464477539062500001, z = 0.1]");
    cr_assert_eq(k->statements[0].value->real, 1 + 0x1p-23);
    cr_assert_eq(k->statements[1].value->real, 0.1);
    arena_destroy(a);
}

Test(typing, promotion_wraps_and_casts_saturate) {
    expect_value("i32(-1) + u32(0)", 4294967295);
    expect_value("u32(-1)", 0);
    expect_value("u8(300.0)", 255);
    expect_value("i32(3e9)", INT32_MAX);
    expect_value("i32(nan)", 0);
    expect_value("bitcast(i8, 200)", -56);
    expect_value("i32(2147483647) + 1", INT32_MIN);
    expect_value("-9223372036854775808", INT64_MIN);
}

Test(typing, integers_compare_by_value) {
    expect_value("i32(-1) < u32(1)", 1);
    expect_value("i32(-1) == u32(4294967295)", 0);
    expect_value("i64(-1) < u64(0)", 1);
    expect_value("u64(0) <= i8(-1)", 0);
    expect_value("0xFFFFFFFFFFFFFFFF > -1", 1);
    expect_value("0xFFFFFFFFFFFFFFFF != -1", 1);
    expect_value("u64(5) >= i64(5)", 1);
}

Test(typing, precedence_is_pythons) {
    expect_value("-2**2", -4);
    expect_value("2**3**2", 512);
    expect_value("1 + 2 * 3 << 1", 14);
    expect_value("1 | 2 ^ 3 & 5", 3);
    expect_value("6 & 3 == 2", 1);
    expect_value("-7 // 2 * 2 + -7 % 2", -7);
    expect_value("3 > 2 > 1", 1);
    expect_value("(3 > 2) > 1", 0);
    expect_value("not 1 == 2 and 0 or 1", 1);
    expect_value("10 - 4 - 3", 3);
}

Test(typing, clip_and_small_powers_are_lowered) {
    expect_lowered("y[i] = clip(x[i], 0, 6)", "min(max(x[i], 0.0), 6.0)");
    expect_lowered("y[i] = x[i]**3", "x[i] * x[i] * x[i]");
    expect_lowered("y[i] = pow(k[i], 2.0)", "f32(k[i]) * f32(k[i])");
    expect_lowered("y[i] = x[i]**5", "x[i] ** 5.0");
}

Test(typing, subscripts_add_in_64_bits_but_hashes_wrap) {
    expect_lowered("y[i] = w[k[i] * 4 + 1]", "w[4 * i64(k[i]) + 1]");
    expect_lowered("y[i] = w[u[i] * 2654435761 >> 20]", "w[i64(u[i] * 2654435761 >> 20)]");
}

Test(typing, misuse_names_its_cure) {
    expect_error("y[i] = x[i] ^ 2", "a power is '**'");
    expect_error("y[i] = x[i / 2]", "divide with '//'");
    expect_error("y[i] = 10**-3", "write the base as a float");
    expect_error("y[i] = 2**64", "does not fit in 64 bits");
    expect_error("y[i] = exp(x[i], 2)", "'exp' takes 1 argument, not 2");
    expect_error("y[i] = sqr(x[i])", "5:10: error: unknown function 'sqr'; did you mean 'sqrt'?");
    expect_error("y[i] = summ(x[j] for j)", "did you mean 'sum'?");
    expect_error("y[i] = maximum(x[i], 0)", "write max(a, b)");
    expect_error("y[i] = x(i)", "square brackets");
    expect_error("y[i] = A[i]", "'A' takes 2 subscripts, not 1");
    expect_error("y[i] = flga[i]", "did you mean 'flag'?");
}

Test(typing, a_draw_takes_integers_and_the_float_type_that_it_meets) {
    expect_lowered("y[i] = x[i] * uniform(pos, i)", "f32(bitcast(i32, draw(i64(pos), i) >> 8))");
    expect_error("y[i] = uniform(0.5, 2)", "a seed and the number of a draw");
    expect_error("y[i] = normal(i)", "takes 2 arguments");
}
