/* Values that filters and scatters must give, from libraries as a user gets them. */
#include "tests/support/generated.h"
#include "tests/support/workspace.h"

#include <criterion/criterion.h>
#include <dlfcn.h>
#include <math.h>
#include <stdint.h>

TestSuite(filters, .init = workspace_enter, .fini = workspace_leave);

enum { TERMS = 8, KEYS = 12 };

static void run(const char *outputs, const char *formulas, const float *x, const int32_t *key,
                void *first, void *second) {
    int (*kernel)(const float *, const int32_t *, void *, void *) = NULL;
    *(void **)&kernel =
        dlsym(generated_open(arena_format(
                  workspace_arena(),
                  "name: k\ninputs:\n  x: f32[8]\n  key: i32[8]\noutputs: {%s}\ncompute: |\n  %s\n",
                  outputs, formulas)),
              "k");
    cr_assert_eq(kernel(x, key, first, second), 0);
}

Test(filters, mean_and_variance_count_only_the_terms_of_their_key) {
    const float x[TERMS] = {1, NAN, 3, 10, INFINITY, 8, -5, NAN};
    const int32_t key[TERMS] = {0, -1, 0, 11, KEYS, 0, 11, INT32_MIN};
    float mean[KEYS];
    float spread[KEYS];
    run("m: \"f32[12]\", v: \"f32[12]\"",
        "m[c] = mean(x[i] for i if key[i] == c)\n"
        "  v[c] = var(x[i] for i if c == key[i] and x[i] < 5)",
        x, key, mean, spread);
    cr_expect(mean[0] == 4 && mean[11] == 2.5F && isnan(mean[1]));
    cr_expect(spread[0] == 1 && spread[11] == 0 && isnan(spread[1]));
}

Test(filters, a_search_gives_the_first_best_term_that_passes_or_minus_one) {
    const float x[TERMS] = {9, -INFINITY, 2, 7, -INFINITY, 7, NAN, NAN};
    const int32_t key[TERMS] = {-1, 1, 2, 2, 1, 2, 3, 3};
    int64_t scattered[KEYS];
    int64_t filtered[KEYS];
    run("s: \"i64[12]\", f: \"i64[12]\"",
        "s[c] = argmax(x[i] for i if key[i] == c)\n"
        "  f[c] = argmax(x[i] for i if key[i] >= c if key[i] <= c)",
        x, key, scattered, filtered);
    const int64_t expected[KEYS] = {-1, 1, 3, 6, -1, -1, -1, -1, -1, -1, -1, -1};
    cr_expect_arr_eq(scattered, expected, sizeof expected);
    cr_expect_arr_eq(filtered, expected, sizeof expected);
}

Test(filters, a_filter_guards_the_reads_after_it) {
    const float x[TERMS] = {1, 2, 4, 8, 16, 32, 64, 128};
    const int32_t key[TERMS] = {1, INT32_MAX, 3, -1, 0, 0, 0, 7};
    float rises = 0;
    float looked_up = 0;
    run("r: f32, l: f32",
        "r = sum(x[i] - x[i - 1] for i if i > 0 and x[i - 1] < 10)\n"
        "  l = prod(x[key[i]] for i if 0 <= key[i] < 8)",
        x, key, &rises, &looked_up);
    cr_expect_eq(rises, 15);
    cr_expect_eq(looked_up, 2 * 8 * 128);
}

Test(filters, a_float_key_must_be_whole) {
    const float x[TERMS] = {0, -0.0F, 0.5F, -0.5F, NAN, INFINITY, 11, 12};
    const int32_t key[TERMS] = {0};
    int32_t exact[KEYS];
    int32_t binned[KEYS];
    run("e: \"i32[12]\", b: \"i32[12]\"",
        "e[c] = sum(1 for i if x[i] == c)\n  b[c] = sum(1 for i if floor(x[i]) == c)", x, key,
        exact, binned);
    cr_expect_arr_eq(exact, ((int32_t[KEYS]){[0] = 2, [11] = 1}), sizeof exact);
    cr_expect_arr_eq(binned, ((int32_t[KEYS]){[0] = 3, [11] = 1}), sizeof binned);
}

Test(filters, a_deterministic_scatter_gives_the_same_bits_on_any_threads) {
    enum { LENGTH = 400000 };
    void *library = generated_open("name: k\nsizes: {N: any}\ninputs:\n  x: f64[N]\n  key: u8[N]\n"
                                   "outputs:\n  y: f64[12]\nnumerics: {deterministic: true}\n"
                                   "compute: y[c] = sum(x[i] for i if key[i] == c)\n"
                                   "tune:\n  shapes:\n    - {N: 1000}\n");
    int (*kernel)(int64_t, const double *, const uint8_t *, double *) = NULL;
    void (*set_threads)(int) = NULL;
    *(void **)&kernel = dlsym(library, "k");
    *(void **)&set_threads = dlsym(library, "copt_set_threads");
    double *x = ARENA_NEW(workspace_arena(), double, LENGTH);
    uint8_t *key = ARENA_NEW(workspace_arena(), uint8_t, LENGTH);
    for (int i = 0; i < LENGTH; i++) {
        x[i] = 1.0 / (1 + (i % 997));
        key[i] = (uint8_t)(i % 13);
    }
    double results[3][KEYS];
    for (int threads = 1; threads <= 3; threads++) {
        set_threads(threads);
        cr_assert_eq(kernel(LENGTH, x, key, results[threads - 1]), 0);
        cr_expect_arr_eq(results[threads - 1], results[0], sizeof results[0]);
    }
}
