#include "tests/tuner/verify/checks.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

/* A kernel from x[N] to `y`. Each subject's context says whether it makes its mistake. */
static const char *over_x(const char *y, const char *compute) {
    return arena_format(test_arena(),
                        "name: t\nsizes: {N: any}\ninputs:\n  x: f32[N]\noutputs:\n  y: %s\n"
                        "compute: |\n  %s\n",
                        y, compute);
}

static void expect_only_right_passes(const char *yaml, int64_t n, subject run, const char *words) {
    expect_right(yaml, (shape){{n}}, run, &(bool){false});
    expect_wrong(yaml, (shape){{n}}, run, &(bool){true}, words);
}

static float larger(float x, float y) {
    return x > y || isnan(x) ? x : y;
}

static int relu(void *errs, const int64_t *sizes, void *const *arrays) {
    const float *x = arrays[0];
    float *y = arrays[1];
    for (int64_t i = 0; i < sizes[0]; i++) {
        y[i] = *(bool *)errs ? fmaxf(x[i], 0) : larger(x[i], 0);
    }
    return 0;
}

Test(formulas, a_swallowed_nan_fails) {
    expect_only_right_passes(over_x("f32[N]", "y[i] = max(x[i], 0)"), 67, relu, "should be NaN");
}

static int maximum(void *errs, const int64_t *sizes, void *const *arrays) {
    float most = *(bool *)errs ? 0 : -INFINITY;
    for (int64_t i = 0; i < sizes[0]; i++) {
        most = larger(most, ((const float *)arrays[0])[i]);
    }
    *(float *)arrays[1] = most;
    return 0;
}

Test(formulas, a_maximum_that_starts_from_zero_fails) {
    expect_only_right_passes(over_x("f32", "y = max(x[i] for i)"), 67, maximum, "negative data");
    expect_right(over_x("f32", "y = max(x[i] for i)"), (shape){{0}}, maximum, &(bool){false});
}

static int argmax(void *errs, const int64_t *sizes, void *const *arrays) {
    const float *x = arrays[0];
    int64_t best = 0;
    for (int64_t i = 1; i < sizes[0] && !isnan(x[best]); i++) {
        best = x[i] > x[best] || isnan(x[i]) || (*(bool *)errs && x[i] == x[best]) ? i : best;
    }
    *(int64_t *)arrays[1] = best;
    return 0;
}

Test(formulas, an_argmax_that_takes_the_last_of_equals_fails) {
    expect_only_right_passes(over_x("i64", "y = argmax(x[i] for i)"), 67, argmax, "should be");
}

static int online_softmax(void *errs, const int64_t *sizes, void *const *arrays) {
    const float *x = arrays[0];
    float *y = arrays[1];
    float most = -INFINITY;
    float total = 0;
    for (int64_t i = 0; i < sizes[0]; i++) {
        const float next = larger(most, x[i]);
        if (next != -INFINITY && (i != 4096 || !*(bool *)errs)) {
            total = (total * expf(most - next)) + expf(x[i] - next);
            most = next;
        }
    }
    for (int64_t i = 0; i < sizes[0]; i++) {
        y[i] = expf(x[i] - most) * (1 / total);
    }
    return 0;
}

Test(formulas, an_online_softmax_passes_unless_it_drops_a_term_at_a_tile_edge) {
    const char *yaml = over_x("f32[N]", "m = max(x[i] for i)\n  e[i] = exp(x[i] - m)\n"
                                        "  y[i] = e[i] / sum(e[j] for j)");
    expect_only_right_passes(yaml, 100000, online_softmax, "dominant terms");
    for (int64_t n = 1; n < 12; n++) {
        expect_right(yaml, (shape){{n}}, online_softmax, &(bool){false});
    }
}

static int running_sum(void *errs, const int64_t *sizes, void *const *arrays) {
    float total = 0;
    for (int64_t i = 0; i < sizes[0]; i++) {
        total += *(bool *)errs && i == 777777 ? 0 : ((const float *)arrays[0])[i];
        ((float *)arrays[1])[i] = total;
    }
    return 0;
}

Test(formulas, a_long_cumsum_that_loses_one_term_fails) {
    expect_only_right_passes(over_x("f32[N]", "y[i] = cumsum(x[i] for i)"), 1000000, running_sum,
                             "whole numbers");
}

static int variance(void *errs, const int64_t *sizes, void *const *arrays) {
    const float *x = arrays[0];
    const float count = (float)sizes[0];
    float mean = 0;
    float squares = 0;
    for (int64_t i = 0; i < sizes[0]; i++) {
        mean += x[i];
    }
    mean /= count;
    for (int64_t i = 0; i < sizes[0]; i++) {
        squares += *(bool *)errs ? x[i] * x[i] : (x[i] - mean) * (x[i] - mean);
    }
    *(float *)arrays[1] = (squares / count) - (*(bool *)errs ? mean * mean : 0);
    return 0;
}

Test(formulas, a_variance_that_cancels_fails) {
    const char *yaml =
        over_x("f32", "y = var(x[i] for i)\ntune:\n  data:\n    x: uniform(10000, 10002)");
    expect_only_right_passes(yaml, 66, variance, "tuning data");
}

static int quantise(void *errs, const int64_t *sizes, void *const *arrays) {
    for (int64_t i = 0; i < sizes[0]; i++) {
        const float scaled = ((const float *)arrays[0])[i] * (1 / 0.01F);
        if (!*(bool *)errs || i != 123456) {
            ((uint8_t *)arrays[1])[i] = (uint8_t)fminf(fmaxf(floorf(scaled), 0), 255);
        }
    }
    return 0;
}

Test(formulas, either_side_of_a_jump_passes_but_an_unwritten_byte_fails) {
    expect_only_right_passes(over_x("u8[N]", "y[i] = u8(floor(x[i] / 0.01))"), 300000, quantise,
                             "y[123456] was not written");
}

static int accumulate(void *errs, const int64_t *sizes, void *const *arrays) {
    for (int64_t i = 0; i < sizes[0]; i++) {
        ((float *)arrays[1])[i] += *(bool *)errs && i == 123456 ? 0 : ((const float *)arrays[0])[i];
    }
    return 0;
}

Test(formulas, an_element_that_is_not_updated_in_place_fails) {
    expect_only_right_passes(over_x("f32[N]", "y[i] = x[i] + y[i]"), 300000, accumulate,
                             "y[123456] was not written");
}

static int interior(void *errs, const int64_t *sizes, void *const *arrays) {
    const float *x = arrays[0];
    for (int64_t i = 1; i < sizes[0] - !*(bool *)errs; i++) {
        ((float *)arrays[1])[i] = x[i] - x[i - 1];
    }
    return 0;
}

Test(formulas, writing_outside_a_given_range_fails) {
    expect_only_right_passes(over_x("f32[N]", "y[i] = x[i] - x[i - 1] for i in 1..N - 1"), 200,
                             interior, "y[199] was written");
}

static int logarithm(void *errs, const int64_t *sizes, void *const *arrays) {
    for (int64_t i = 0; i < sizes[0]; i++) {
        const float y = logf(((const float *)arrays[0])[i] - 1);
        ((float *)arrays[1])[i] = *(bool *)errs ? y * (1 + 0x1p-17F) : y;
    }
    return 0;
}

Test(formulas, data_is_redrawn_until_a_rough_logarithm_shows) {
    expect_only_right_passes(over_x("f32[N]", "y[i] = log(x[i] - 1)"), 67, logarithm, "should be");
}

Test(formulas, a_result_that_is_never_finite_asks_for_data) {
    const char *message = refusal_of(over_x("f32[N]", "y[i] = log(x[i] - 1e9)"), (shape){{67}});
    cr_assert_not_null(strstr(message, "tune.data"), "%s", message);
}

static int fill(void *value, const int64_t *sizes, void *const *arrays) {
    for (int64_t i = 0; i < sizes[0]; i++) {
        ((float *)arrays[1])[i] = *(const float *)value;
    }
    return 0;
}

Test(formulas, a_rightly_constant_result_asks_for_nothing) {
    const shape s = {{67}};
    expect_right(over_x("f32[N]", "y[i] = 0"), s, fill, &(float){0});
    expect_right(over_x("f32[N]", "y[i] = -inf"), s, fill, &(float){-INFINITY});
    expect_right(over_x("f32[N]", "y[i] = max(x[j] for j in 100..N)"), s, fill,
                 &(float){-INFINITY});
    expect_wrong(over_x("f32[N]", "y[i] = 0"), s, fill, &(float){1}, "should be 0");
}

static int any_large(void *errs, const int64_t *sizes, void *const *arrays) {
    bool found = false;
    for (int64_t i = 0; i < sizes[0] - *(bool *)errs; i++) {
        found |= ((const float *)arrays[0])[i] > 0;
    }
    *(bool *)arrays[1] = found;
    return 0;
}

Test(formulas, an_any_that_misses_the_last_element_fails) {
    expect_only_right_passes(over_x("bool", "y = any(x[i] > 0 for i)"), 1000, any_large,
                             "should be 1");
}
