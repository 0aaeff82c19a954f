/* Values that reductions must give, from libraries as a user gets them. */
#include "tests/support/generated.h"
#include "tests/support/workspace.h"

#include <criterion/criterion.h>
#include <dlfcn.h>
#include <math.h>
#include <string.h>

TestSuite(reductions, .init = workspace_enter, .fini = workspace_leave);

typedef int (*vector_kernel)(int64_t length, const float *x, void *result);

typedef struct {
    vector_kernel run;
    void (*set_threads)(int threads);
    const char *(*variant)(int64_t length);
} library;

/* `y` follows from `x`, which has N elements, or N rows of some. Only the general kernel runs. */
static library generate(const char *x, const char *y, const char *formula, const char *numerics) {
    arena *a = workspace_arena();
    void *handle = generated_open(arena_format(a,
                                               "name: k\nsizes: {N: any}\ninputs:\n  x: %s\n"
                                               "outputs:\n  y: %s\ncompute: %s\nnumerics: {%s}\n"
                                               "tune:\n  shapes:\n    - {N: 100000}\n",
                                               x, y, formula, numerics));
    library l;
    *(void **)&l.run = dlsym(handle, "k");
    *(void **)&l.set_threads = dlsym(handle, "copt_set_threads");
    *(void **)&l.variant = dlsym(handle, "k_variant");
    cr_assert_null(strstr(l.variant(1), "plain"), "%s", l.variant(1));
    return l;
}

static float *filled(int64_t length, float value) {
    float *x = ARENA_NEW(workspace_arena(), float, length);
    for (int64_t i = 0; i < length; i++) {
        x[i] = value;
    }
    return x;
}

static float float_of(const library *l, int64_t length, const float *x) {
    float result = 0;
    cr_assert_eq(l->run(length, x, &result), 0);
    return result;
}

static int64_t integer_of(const library *l, int64_t length, const float *x) {
    int64_t result = 0;
    cr_assert_eq(l->run(length, x, &result), 0);
    return result;
}

static void expect_digits(double value, double right) {
    cr_expect_leq(fabs(value - right), 1e-6 * fabs(right), "%.9g, not %.9g", value, right);
}

/* Equal terms round the same way every time, which is the worst for a long sum. */
Test(reductions, a_hundred_million_terms_keep_six_digits) {
    enum { LENGTH = 100000000 };
    library l = generate("f32[N]", "f32", "y = sum(x[i] for i)", "");
    expect_digits(float_of(&l, LENGTH, filled(LENGTH, 0.1F)), LENGTH * (double)0.1F);
}

Test(reductions, long_columns_keep_six_digits) {
    enum { ROWS = 3000000, COLUMNS = 3 };
    library l = generate("f32[N, 3]", "f32[3]", "y[c] = sum(x[i, c] for i)", "");
    float sums[COLUMNS];
    cr_assert_eq(l.run(ROWS, filled((int64_t)ROWS * COLUMNS, 0.1F), sums), 0);
    expect_digits(sums[COLUMNS - 1], ROWS * (double)0.1F);
}

Test(reductions, a_long_cumsum_keeps_six_digits_throughout) {
    enum { LENGTH = 5000000, STEP = 9973 };
    library l = generate("f32[N]", "f32[N]", "y[i] = cumsum(x[i] for i)", "");
    float *sums = filled(LENGTH, 0);
    cr_assert_eq(l.run(LENGTH, filled(LENGTH, 0.1F), sums), 0);
    for (int i = 0; i < LENGTH; i += STEP) {
        expect_digits(sums[i], (i + 1) * (double)0.1F);
    }
}

static void expect_small_terms_survive(const char *numerics) {
    enum { LENGTH = 5003 };
    library l = generate("f32[N]", "f32", "y = sum(x[i] for i)", numerics);
    float *x = filled(LENGTH, 1);
    x[1] = 1e10F;
    x[LENGTH - 1] = -1e10F;
    cr_expect_eq(float_of(&l, LENGTH, x), LENGTH - 2);
}

Test(reductions, a_sum_in_f64_keeps_small_terms_beside_huge_ones) {
    expect_small_terms_survive("accumulate: f64");
}

Test(reductions, a_compensated_sum_keeps_small_terms_beside_huge_ones) {
    expect_small_terms_survive("accumulate: compensated");
}

Test(reductions, deterministic_sums_have_the_same_bits_on_any_threads) {
    enum { LENGTH = 3000017 };
    library l = generate("f32[N]", "f64", "y = sum(f64(x[i]) / 3 for i)", "deterministic: true");
    float *x = filled(LENGTH, 0);
    for (int i = 0; i < LENGTH; i++) {
        x[i] = sinf((float)i);
    }
    l.set_threads(1);
    int64_t bits = integer_of(&l, LENGTH, x);
    for (int threads = 2; threads <= 5; threads++) {
        l.set_threads(threads);
        cr_expect_eq(integer_of(&l, LENGTH, x), bits);
    }
}

Test(reductions, argmax_gives_the_first_nan_or_else_the_first_of_equals) {
    library l = generate("f32[N]", "i64", "y = argmax(x[i] for i)", "");
    cr_expect_eq(integer_of(&l, 0, NULL), -1);
    for (int64_t length = 67; length < 1000000; length *= 67) {
        float *x = filled(length, -INFINITY);
        cr_expect_eq(integer_of(&l, length, x), 0);
        x[length - 1] = -2;
        cr_expect_eq(integer_of(&l, length, x), length - 1);
        x[length / 2] = x[length / 3] = -2;
        cr_expect_eq(integer_of(&l, length, x), length / 3);
        x[length - 2] = x[length - 9] = NAN;
        cr_expect_eq(integer_of(&l, length, x), length - 9);
    }
}

Test(reductions, max_passes_on_a_nan_from_any_place_and_adds_no_zero) {
    enum { LENGTH = 67 };
    library l = generate("f32[N]", "f32", "y = max(x[i] for i)", "");
    float *x = filled(LENGTH, -3);
    cr_expect_eq(float_of(&l, LENGTH, x), -3);
    for (int i = 0; i < LENGTH; i++) {
        x[i] = NAN;
        cr_expect(isnan(float_of(&l, LENGTH, x)), "at %d", i);
        x[i] = -3;
    }
}

Test(reductions, variance_survives_a_large_mean_and_a_misleading_start) {
    enum { LENGTH = 300000, START = 48 };
    library l = generate("f32[N]", "f32", "y = var(x[i] for i)", "");
    float *x = filled(LENGTH, 0.3F);
    float constant = float_of(&l, LENGTH, x);
    cr_expect(constant >= 0 && constant < 1e-12F);
    for (int i = 0; i < LENGTH; i++) {
        x[i] = (float)(10000 + i % 3);
    }
    expect_digits(float_of(&l, 66, x), 2.0 / 3);
    expect_digits(float_of(&l, LENGTH, x), 2.0 / 3);
    memset(x, 0, START * sizeof(*x));
    double share = (double)START / LENGTH;
    expect_digits(float_of(&l, LENGTH, x), (1 - share) * (2.0 / 3 + share * 10001 * 10001));
    x[LENGTH / 2] = INFINITY;
    cr_expect(isnan(float_of(&l, LENGTH, x)));
}
