#include "tests/support/specs.h"
#include "tuner/reference/reference.h"

#include <criterion/criterion.h>
#include <math.h>

/* Element 0 of y, where the formula may use x[4] and the integers n[4]. */
static interval first_of(const char *x_words, const char *y_type, const char *compute,
                         const float x[4], const int32_t n[4]) {
    arena *a = arena_create();
    const kernel *k =
        kernel_from(a, arena_format(a,
                                    "name: t\nsizes: {}\ninputs:\n  x: f32[4] %s\n  n: i32[4]\n"
                                    "outputs:\n  y: %s[4]\ncompute: |\n  %s\n",
                                    x_words, y_type, compute));
    layout *layouts = ARENA_NEW(a, layout, k->array_count);
    for (int i = 0; i < k->array_count; i++) {
        cr_assert(layout_of(&k->arrays[i], &(bindings){0}, &layouts[i]));
    }
    uint64_t y[4] = {0};
    reference *r = reference_create(k, &(shape){{0}}, layouts, (void *[]){(void *)x, (void *)n, y});
    interval value;
    reference_evaluate(r, 2, &(coordinates){{0}}, 1, &value);
    reference_destroy(r);
    arena_destroy(a);
    return value;
}

typedef struct {
    const char *compute;
    float x[4];
    int32_t n[4];
    double expected;
} example;

Test(values, floats_are_bounded_closely_around_the_right_answer) {
    static const example examples[] = {
        {"y[i] = sin(x[i])", {1e10F}, {0}, -0.4875060251},
        {"y[i] = exp(x[i])", {89}, {0}, INFINITY},
        {"y[i] = sigmoid(x[i])", {1e30F}, {0}, 1},
        {"y[i] = tanh(x[i])", {-0.0F}, {0}, -0.0},
        {"y[i] = pow(x[i], x[1])", {-2, 3}, {0}, -8},
        {"y[i] = pow(x[i], x[1])", {-2, 0.5F}, {0}, NAN},
        {"y[i] = pow(x[i], x[1])", {NAN, 0}, {0}, 1},
        {"y[i] = atan2(x[i], x[1])", {-0.0F, -1}, {0}, -M_PI},
        {"y[i] = round(x[i])", {2.5F}, {0}, 2},
        {"y[i] = x[i] // x[1]", {-7, 2}, {0}, -4},
        {"y[i] = x[i] % x[1]", {7, -2}, {0}, -1},
        {"y[i] = where(x[i] > 0, log(x[i]), 0)", {-1}, {0}, 0},
        {"y[i] = max(x[j] for j)", {1, NAN, 3, 2}, {0}, NAN},
        {"y[i] = sum(x[j] for j)", {1, INFINITY, 3, 2}, {0}, INFINITY},
        {"y[i] = sum(x[j] for j)", {1, INFINITY, -INFINITY, 2}, {0}, NAN},
        {"y[i] = mean(x[j] for j in 0..n[0])", {1, 2, 3, 4}, {0}, NAN},
        {"y[i] = var(x[j] for j)", {1, 2, 3, 4}, {0}, 1.25},
        {"y[i] = prod(x[j] for j)", {1.5F, -2, 3, 4}, {0}, -36},
        {"y[i] = sum(x[j] * x[k] for j, k in 0..j)", {1, 2, 3, 4}, {0}, 35},
        {"y[i] = x[n[i]]", {1, 2, 3, 4}, {2}, 3},
        {"t[i] = cumsum(x[i] for i)\n  y[i] = t[3 - i]", {1, 2, 3, 4}, {0}, 10},
    };
    for (const example *e = examples; e < examples + COUNT_OF(examples); e++) {
        const interval value = first_of("", "f32", e->compute, e->x, e->n);
        cr_expect(interval_allows(TYPE_F32, value, interval_real(e->expected)), "%s", e->compute);
        cr_expect(!(value.high - value.low > 2e-5 * fabs(e->expected)), "%s", e->compute);
        cr_expect_eq(value.maybe_nan, isnan(e->expected) != 0, "%s", e->compute);
    }
}

Test(values, integers_are_exact) {
    static const example examples[] = {
        {"y[i] = n[i] // n[1]", {0}, {-7, 2}, -4},
        {"y[i] = n[i] % n[1]", {0}, {7, -2}, -1},
        {"y[i] = n[i] // n[1]", {0}, {INT32_MIN, -1}, INT32_MIN},
        {"y[i] = n[i] // n[1] + n[i] % n[1]", {0}, {5, 0}, 0},
        {"y[i] = n[i] * n[1]", {0}, {65536, 32768}, INT32_MIN},
        {"y[i] = n[i] << n[1]", {0}, {1, 32}, 0},
        {"y[i] = n[i] >> n[1]", {0}, {-5, -1}, -1},
        {"y[i] = n[i] ** n[1]", {0}, {-1, -3}, -1},
        {"y[i] = u8(x[i])", {300}, {0}, 255},
        {"y[i] = u8(n[i])", {0}, {-4}, 0},
        {"y[i] = i32(x[i])", {NAN}, {0}, 0},
        {"y[i] = i32(x[i])", {3e9F}, {0}, INT32_MAX},
        {"y[i] = f32(f64(n[i]))", {0}, {16777217}, 16777216},
        {"y[i] = bitcast(i8, n[i])", {0}, {0x1ff}, -1},
        {"y[i] = bitcast(i32, x[i])", {1}, {0}, 0x3f800000},
        {"y[i] = argmax(x[j] for j)", {1, 5, 2, 5}, {0}, 1},
        {"y[i] = argmin(x[j] for j)", {1, 0, NAN, NAN}, {0}, 2},
        {"y[i] = argmax(x[j] for j in 0..n[0])", {0}, {0}, -1},
        {"y[i] = max(n[j] for j in 0..n[0])", {0}, {0}, INT32_MIN},
        {"y[i] = all(n[j] > 0 for j)", {0}, {1, 2, 0, 4}, 0},
        {"y[i] = sum(x[j] * x[j] for j)", {1, -2, 3, 2000}, {0}, 4000014},
    };
    for (const example *e = examples; e < examples + COUNT_OF(examples); e++) {
        const interval value = first_of("", "i64", e->compute, e->x, e->n);
        cr_expect(value.first == (int64_t)e->expected && value.last == value.first, "%s",
                  e->compute);
    }
}

Test(values, boundary_words_reach_several_periods_out) {
    static const struct {
        const char *word;
        double expected;
    } cases[] = {{"pad(7)", 7}, {"clamp", 1}, {"wrap", 3}, {"mirror", 3}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        const interval value =
            first_of(cases[i].word, "f32", "y[i] = x[i - 10]", (float[]){1, 2, 3, 4}, NULL);
        cr_expect_eq(value.low, cases[i].expected, "%s", cases[i].word);
    }
}

Test(values, a_bound_that_spans_a_jump_allows_both_sides) {
    const float x[] = {6, 3, 10, 20};
    const interval step = first_of("", "i64", "y[i] = floor(x[i] / x[1])", x, NULL);
    cr_expect(step.first == 1 && step.last == 2);
    const interval read = first_of("", "f32", "y[i] = x[i32(x[i] / x[1])]", x, NULL);
    cr_expect(read.low == 3 && read.high == 10);
    const interval place =
        first_of("", "i64", "y[i] = argmax(x[j] / 3 for j)", (float[]){1, 5, 5, 2}, NULL);
    cr_expect(place.first == 1 && place.last == 2);
}
