/* Values that kernels are known to get wrong, each at the first, a middle and the last of 67
 * places, so that it meets a vector body and a tail. */
#include "tests/support/generated.h"
#include "tests/support/workspace.h"

#include <criterion/criterion.h>
#include <dlfcn.h>
#include <float.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

TestSuite(values, .init = workspace_enter, .fini = workspace_leave);

enum { LENGTH = 67 };
static const int places[] = {0, 33, LENGTH - 1};

typedef int (*kernel_function)(const void *x, const void *z, void *y);

static kernel_function generate(const char *x, const char *z, const char *y, const char *formula) {
    const char *spec = arena_format(
        workspace_arena(), "name: k\ninputs:\n  x: %s\n  z: %s\noutputs:\n  y: %s\ncompute: %s\n",
        x, z, y, formula);
    kernel_function run = NULL;
    *(void **)&run = dlsym(generated_open(spec), "k");
    return run;
}

typedef union {
    float f32[LENGTH];
    double f64[LENGTH];
    int32_t i32[LENGTH];
    uint8_t u8[LENGTH];
} vector;

/* `special` at `place`, and `usual` elsewhere. The type is f32, f64 or i32. */
static vector vector_of(const char *type, double usual, int place, double special) {
    vector v = {0};
    for (int i = 0; i < LENGTH; i++) {
        double value = i == place ? special : usual;
        if (strcmp(type, "f32") == 0) {
            v.f32[i] = (float)value;
        } else if (strcmp(type, "f64") == 0) {
            v.f64[i] = value;
        } else {
            v.i32[i] = (int32_t)value;
        }
    }
    return v;
}

static double element_of(const vector *v, const char *type, int place) {
    if (type[0] == 'f') {
        return strcmp(type, "f32") == 0 ? v->f32[place] : v->f64[place];
    }
    return type[0] == 'u' ? v->u8[place] : v->i32[place];
}

/* An f32 may be 4 ULP off, unless it is a zero, whose sign counts, or not finite. */
static bool matches(const char *type, double value, double right) {
    if (isnan(right)) {
        return isnan(value);
    }
    if (strcmp(type, "f32") != 0 || right == 0 || isinf(right)) {
        return value == right && !signbit(value) == !signbit(right);
    }
    return fabs(value - right) <= 4 * fmax(FLT_EPSILON * fabs(right), FLT_TRUE_MIN);
}

typedef struct {
    double right, x, z;
} example;

static void expect_examples(const char *from, const char *to, const char *value,
                            const example *examples, int count) {
    arena *a = workspace_arena();
    const char *input = arena_format(a, "%s[%d]", from, LENGTH);
    kernel_function run = generate(input, input, arena_format(a, "%s[%d]", to, LENGTH),
                                   arena_format(a, "y[i] = %s", value));
    for (const example *e = examples; e < examples + count; e++) {
        for (int p = 0; p < COUNT_OF(places); p++) {
            vector x = vector_of(from, 1, places[p], e->x);
            vector z = vector_of(from, 1, places[p], e->z);
            vector y = {0};
            cr_assert_eq(run(&x, &z, &y), 0);
            double result = element_of(&y, to, places[p]);
            cr_expect(matches(to, result, e->right), "%s of %g, %g at %d is %.9g, not %.9g", value,
                      e->x, e->z, places[p], result, e->right);
        }
    }
}

#define EXPECT(from, to, value, ...)                                                               \
    const example examples[] = {__VA_ARGS__};                                                      \
    expect_examples(from, to, value, examples, COUNT_OF(examples))

Test(values, max_passes_nan_on) {
    EXPECT("f32", "f32", "max(x[i], 0)", {NAN, NAN, 0}, {0, -1, 0});
}

Test(values, bf16_rounds_to_even_and_keeps_a_nan_with_a_low_payload) {
    EXPECT("i32", "f32", "bf16(bitcast(f32, x[i]))", {NAN, 0x7f800001, 0}, {1, 0x3f808000, 0},
           {1.015625, 0x3f818000, 0});
}

Test(values, f16_overflows_at_its_last_tie_and_has_subnormals) {
    EXPECT("f32", "f32", "f16(x[i])", {65504, 65519, 0}, {INFINITY, 65520, 0}, {0x1p-24, 6e-8, 0});
}

Test(values, f16_and_bf16_round_a_double_once) {
    EXPECT("f64", "f64", "where(z[i] > 0, f16(x[i]), bf16(x[i]))", {0x1.004p0, 0x1.0020000001p0, 1},
           {0x1.02p0, 0x1.0100000001p0, 0});
}

Test(values, tanh_saturates_and_keeps_tiny_values) {
    EXPECT("f32", "f32", "tanh(x[i])", {1, 100, 0}, {-1, -100, 0}, {1, 1e30, 0}, {-1, -1e30, 0},
           {1, INFINITY, 0}, {-1, -INFINITY, 0}, {1e-20, 1e-20, 0}, {-0.0, -0.0, 0});
}

Test(values, sigmoid_saturates) {
    EXPECT("f32", "f32", "sigmoid(x[i])", {1, 100, 0}, {3.8e-44, -100, 0}, {1, 1e30, 0},
           {0, -1e30, 0}, {1, INFINITY, 0}, {0, -INFINITY, 0});
}

Test(values, expm1_and_log1p_keep_tiny_values) {
    EXPECT("f32", "f32", "where(z[i] > 0, expm1(x[i]), log1p(x[i]))", {1e-20, 1e-20, 1},
           {-0.0, -0.0, 1}, {1e-20, 1e-20, 0}, {-0.0, -0.0, 0});
}

Test(values, exp_reaches_subnormals_zero_and_infinity) {
    EXPECT("f32", "f32", "exp(x[i])", {3.8e-44, -100, 0}, {0, -200, 0}, {INFINITY, 89, 0});
}

Test(values, sin_reduces_a_large_argument) {
    EXPECT("f32", "f32", "sin(x[i])", {-0.4875060, 1e10, 0});
}

Test(values, pow_takes_negative_and_zero_bases) {
    EXPECT("f32", "f32", "pow(x[i], z[i])", {-8, -2, 3}, {NAN, -2, 0.5}, {1, 0, 0});
}

Test(values, a_whole_power_keeps_signs_and_limits) {
    EXPECT("f32", "f32", "x[i] ** -5", {-0.03125, -2, 0}, {-INFINITY, -0.0, 0}, {1e-40, 1e8, 0},
           {-0.0, -INFINITY, 0}, {NAN, NAN, 0});
}

Test(values, integer_division_rounds_down_and_never_traps) {
    EXPECT("i32", "i32", "x[i] // z[i]", {-4, -7, 2}, {-4, 7, -2}, {INT32_MIN, INT32_MIN, -1},
           {0, 5, 0}, {0, INT32_MAX - 1, INT32_MAX}, {-2, INT32_MIN, INT32_MAX});
}

Test(values, a_remainder_has_the_divisors_sign_and_never_traps) {
    EXPECT("i32", "i32", "x[i] % z[i]", {1, -7, 2}, {-1, 7, -2}, {0, INT32_MIN, -1}, {0, 5, 0});
}

Test(values, round_goes_to_even) {
    EXPECT("f32", "f32", "round(x[i])", {0, 0.5, 0}, {2, 1.5, 0}, {2, 2.5, 0}, {0, 0.49999997, 0});
}

Test(values, a_cast_to_u8_saturates) {
    EXPECT("f32", "u8", "u8(x[i])", {0, -1, 0}, {255, 300, 0}, {0, NAN, 0});
}

Test(values, a_cast_to_i32_saturates) {
    EXPECT("f32", "i32", "i32(x[i])", {INT32_MAX, 3e9, 0}, {INT32_MIN, -3e9, 0}, {0, NAN, 0});
}

Test(values, a_literal_keeps_every_digit) {
    EXPECT("f64", "f64", "x[i] * 0.1", {0.1, 1, 0});
}

Test(values, where_drops_the_other_side) {
    EXPECT("f32", "f32", "where(x[i] > 0, log(x[i]), 0)", {0, -1, 0}, {0, 0, 0});
}

Test(values, an_index_compares_by_value_beyond_32_bits) {
    kernel_function run = generate("i64[1]", "i64[1]", "u8[67]", "y[i] = i + x[0] < z[0]");
    const int64_t pairs[][3] = {{0, 40, 40}, {0, 1LL << 32, 67}, {INT32_MAX - 3, INT32_MAX, 3}};
    for (int p = 0; p < COUNT_OF(pairs); p++) {
        vector y = {0};
        cr_assert_eq(run(&pairs[p][0], &pairs[p][1], &y), 0);
        for (int i = 0; i < LENGTH; i++) {
            cr_expect_eq(y.u8[i], i < pairs[p][2]);
        }
    }
}

Test(values, the_maximum_of_negative_values_and_of_nan) {
    kernel_function run = generate("f32[67]", "f32[1]", "f32", "y = max(x[i] for i)");
    const example examples[] = {{-2, -2, -5}, {-INFINITY, -INFINITY, -INFINITY}, {NAN, NAN, 1}};
    for (int e = 0; e < COUNT_OF(examples); e++) {
        for (int p = 0; p < COUNT_OF(places); p++) {
            vector x = vector_of("f32", examples[e].z, places[p], examples[e].x);
            float y = 0;
            cr_assert_eq(run(&x, &x, &y), 0);
            cr_expect(matches("f32", y, examples[e].right), "%g, not %g", y, examples[e].right);
        }
    }
}

Test(values, argmax_takes_the_first_of_equals_and_the_first_nan) {
    kernel_function run = generate("f32[67]", "f32[1]", "i64", "y = argmax(x[i] for i)");
    vector x = vector_of("f32", 0, 3, 9);
    int64_t y = 0;
    x.f32[40] = 9;
    cr_expect(run(&x, &x, &y) == 0 && y == 3);
    x.f32[5] = x.f32[50] = NAN;
    cr_expect(run(&x, &x, &y) == 0 && y == 5);
}

Test(values, pooling_adds_no_zero_at_the_border) {
    kernel_function run =
        generate("f32[67] pad(-inf)", "f32[1]", "f32[67]", "y[i] = max(x[i + r] for r in -1..2)");
    vector x = vector_of("f32", -3, 0, -3);
    vector y = {0};
    cr_assert_eq(run(&x, &x, &y), 0);
    cr_expect_arr_eq(y.f32, x.f32, sizeof x.f32);
}

Test(values, var_survives_a_large_mean) {
    kernel_function run = generate("f32[66]", "f32[1]", "f32", "y = var(x[i] for i)");
    vector x = vector_of("f32", 10000.1, 0, 10000.1);
    float y = -1;
    cr_expect(run(&x, &x, &y) == 0 && y >= 0 && y < 1e-5, "%g", y);
    for (int i = 0; i < LENGTH; i++) {
        x.f32[i] = (float)(10000 + (i % 3));
    }
    cr_expect(run(&x, &x, &y) == 0 && fabs(y - 0.6667) < 1e-4, "%g", y);
}

Test(values, a_product_keeps_an_infinity_to_its_row_and_ignores_the_old_output) {
    kernel_function run = generate("f32[3, 67]", "f32[67, 19]", "f32[3, 19]",
                                   "y[m, n] = sum(x[m, k] * z[k, n] for k)");
    vector row = vector_of("f32", 1, 0, 1);
    float x[3][LENGTH];
    float z[19][LENGTH];
    vector y = vector_of("f32", NAN, 0, NAN);
    for (int i = 0; i < 19; i++) {
        memcpy(x[i % 3], row.f32, sizeof row.f32);
        memcpy(z[i], row.f32, sizeof row.f32);
    }
    x[1][LENGTH - 1] = INFINITY;
    cr_assert_eq(run(x, z, &y), 0);
    for (int i = 0; i < 3 * 19; i++) {
        cr_expect_eq(y.f32[i], i / 19 == 1 ? INFINITY : 67);
    }
}

static int32_t sum_of_products(kernel_function run, int left, int right) {
    char x[64];
    char z[64];
    int32_t y = 0;
    memset(x, left, sizeof x);
    memset(z, right, sizeof z);
    cr_assert_eq(run(x, z, &y), 0);
    return y;
}

Test(values, products_of_u8_and_i8_do_not_saturate) {
    kernel_function run = generate("u8[64]", "i8[64]", "i32", "y = sum(x[i] * z[i] for i)");
    cr_expect_eq(sum_of_products(run, 255, 127), 2072640);
    cr_expect_eq(sum_of_products(run, 255, -128), -2088960);
}

Test(values, products_of_i8_do_not_saturate) {
    kernel_function run = generate("i8[64]", "i8[64]", "i32", "y = sum(x[i] * z[i] for i)");
    cr_expect_eq(sum_of_products(run, -128, -128), 1048576);
}
