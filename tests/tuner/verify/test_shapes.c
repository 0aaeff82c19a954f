#include "tests/support/specs.h"
#include "tests/tuner/verify/checks.h"
#include "tuner/verify/shapes.h"

#include <criterion/criterion.h>

static const char matmul[] = "name: t\nsizes: {M: any, N: any, K: any, lda: any}\n"
                             "inputs:\n  A: f32[M, K] strides(lda, 1)\n  B: f32[K, N]\n"
                             "outputs:\n  C: f32[M, N]\n"
                             "compute: C[m, n] = sum(A[m, k] * B[k, n] for k)\n";

typedef struct {
    int count;
    const shape *shapes;
} picked;

static picked valid(const kernel *k, const shape_rule *rule, picked p) {
    cr_assert_gt(p.count, 0);
    for (const shape *s = p.shapes; s < p.shapes + p.count; s++) {
        cr_assert_null(kernel_refusal(k, s, NULL));
        for (int i = 0; i < k->size_count; i++) {
            cr_assert(s->sizes[i] >= rule->low.sizes[i] && s->sizes[i] <= rule->high.sizes[i]);
        }
    }
    return p;
}

static picked for_timing(const char *yaml, shape_rule rule) {
    const kernel *k = kernel_from(test_arena(), yaml);
    diag d = diag_new(test_arena());
    picked p = {0};
    p.count = shapes_for_timing(test_arena(), k, &rule, &p.shapes, &d);
    return valid(k, &rule, p);
}

static picked for_checking(const char *yaml, shape_rule rule) {
    const kernel *k = kernel_from(test_arena(), yaml);
    picked p = {0};
    p.count = shapes_for_checking(test_arena(), k, &rule, (int64_t[]){6, 16, 384}, 3, &p.shapes);
    return valid(k, &rule, p);
}

static bool has(picked p, int size, int64_t low, int64_t high) {
    for (int i = 0; i < p.count; i++) {
        if (p.shapes[i].sizes[size] >= low && p.shapes[i].sizes[size] <= high) {
            return true;
        }
    }
    return false;
}

Test(shapes, a_general_kernel_is_timed_at_medium_small_and_large) {
    const picked p = for_timing(matmul, shape_rule_general());
    const double wanted[] = {0.5e-3, 20e-6, 7e-3};
    cr_assert_eq(p.count, 3);
    for (int i = 0; i < p.count; i++) {
        const int64_t *n = p.shapes[i].sizes;
        cr_expect_float_eq(2e-11 * (double)(n[0] * n[1] * n[2]) / wanted[i], 1, 0.3);
        cr_expect(n[0] != n[1] && n[1] != n[2] && n[3] == n[2]);
    }
}

Test(shapes, a_free_stride_makes_one_timing_shape_and_several_gaps) {
    const shape_rule rule = {.low = {{8, 9, 10, 0}}, .high = {{8, 9, 10, INT64_MAX}}};
    const picked timed = for_timing(matmul, rule);
    cr_assert(timed.count == 1 && timed.shapes[0].sizes[3] == 10);
    cr_assert(has(for_checking(matmul, rule), 3, 11, 20));
    cr_assert(has(for_checking(matmul, rule), 3, 10, 10));
}

Test(shapes, a_range_is_timed_across_its_length) {
    const shape_rule rule = {.low = {{1, 64, 64, 64}}, .high = {{100, 64, 64, 64}}};
    const picked p = for_timing(matmul, rule);
    cr_assert(p.count == 3 && has(p, 0, 90, 100) && has(p, 0, 1, 50));
}

Test(shapes, checking_takes_each_size_to_zero_one_and_past_the_largest_tile) {
    const picked p = for_checking(matmul, shape_rule_general());
    cr_assert_leq(p.count, 26);
    for (int size = 0; size < 3; size++) {
        cr_expect(has(p, size, 0, 0) && has(p, size, 1, 1) && has(p, size, 385, 1000));
        cr_expect(has(p, size, 15, 17) && has(p, size, 5, 7));
    }
}

Test(shapes, costly_fixed_sizes_give_fewer_checking_shapes) {
    const shape_rule rule = {.low = {{0, 3072, 768, 768}}, .high = {{INT64_MAX, 3072, 768, 768}}};
    const picked p = for_checking(matmul, rule);
    cr_assert(p.count <= 8 && has(p, 0, 0, 0) && has(p, 0, 1, 1));
}

Test(shapes, filter_taps_and_steps_stay_small) {
    const picked p = for_timing("name: t\nsizes: {H: any, R: any, S: any, P: (H - R) // S + 1}\n"
                                "inputs:\n  x: f32[H]\n  w: f32[R]\noutputs:\n  y: f32[P]\n"
                                "compute: y[p] = sum(x[S * p + r] * w[r] for r)\n",
                                shape_rule_general());
    cr_assert(p.count == 3 && has(p, 0, 1000000, INT64_MAX));
    cr_assert(!has(p, 1, 6, INT64_MAX) && !has(p, 2, 3, INT64_MAX));
}

Test(shapes, sizes_that_requirements_tie_are_found) {
    const char *yaml = "name: t\nsizes: {L: any, M: any, N: any}\ninputs:\n  x: f32[L]\n"
                       "outputs:\n  y: f32[M, N]\ncompute: y[i, j] = x[i * N + j + 1000]\n";
    cr_assert_eq(for_timing(yaml, shape_rule_general()).count, 3);
    cr_assert_geq(for_checking(yaml, shape_rule_general()).count, 8);
}

Test(shapes, no_shape_leaves_a_gather_nothing_to_read) {
    const picked p = for_checking("name: t\nsizes: {M: any, N: any}\n"
                                  "inputs:\n  at: i32[M]\n  x: f32[N]\noutputs:\n  y: f32[M]\n"
                                  "compute: y[i] = x[at[i]]\n",
                                  shape_rule_general());
    for (int i = 0; i < p.count; i++) {
        cr_expect(p.shapes[i].sizes[1] > 0 || p.shapes[i].sizes[0] == 0);
    }
}

/* The reference takes about a microsecond for each step, key or draw, over all its data. */
Test(shapes, stay_short_where_one_result_needs_every_step_key_or_draw) {
    static const char *const formulas[] = {
        "h[i] = x[i] + where(i > 0, h[i - 1] / 2, 0) for i in 0..N forward\n  y[b] = h[N - 1]",
        "y[b] = sum(1 for i if floor(x[i] * 8) == b)",
        "y[b] = mean(uniform(b, i) * x[i] for i)",
        "y[b] = real(dft(x[b] for b))",
    };
    for (int i = 0; i < COUNT_OF(formulas); i++) {
        const char *yaml = arena_format(test_arena(),
                                        "name: t\nsizes: {N: any}\ninputs:\n  x: f32[N]\n"
                                        "outputs:\n  y: f32[8]\ncompute: |\n  %s\n",
                                        formulas[i]);
        const int64_t medium = for_timing(yaml, shape_rule_general()).shapes[0].sizes[0];
        cr_expect(medium > 5000 && medium < 300000, "%s at %ld", formulas[i], medium);
    }
}
