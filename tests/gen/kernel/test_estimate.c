#include "tests/support/specs.h"

#include <criterion/criterion.h>
#include <math.h>

enum { M = 10, N = 100 };

static kernel_cost cost_in(const char *type, const char *formulas) {
    arena *a = arena_create();
    const char *spec = arena_format(a,
                                    "name: k\nsizes: {M: %d, N: %d}\ninputs:\n  X: %s[M, N]\n"
                                    "outputs:\n  Y: %s[M, N]\ncompute: |\n  %s\n",
                                    M, N, type, type, formulas);
    kernel_cost cost = kernel_estimate(kernel_from(a, spec), &(shape){{0}});
    arena_destroy(a);
    return cost;
}

static kernel_cost cost_of(const char *formulas) {
    return cost_in("f32", formulas);
}

Test(estimate, complex_arithmetic_is_counted_as_is_customary) {
    cr_expect_eq(cost_of("Y[m, n] = sum(X[m, j] * X[m, n] for j)").arithmetic, 2 * M * N * N);
    cr_expect_eq(cost_in("c64", "Y[m, n] = X[m, n] * X[0, n]").arithmetic, 6 * M * N);
    cr_expect_eq(cost_in("c64", "Y[m, n] = sum(X[m, j] * X[m, n] for j)").arithmetic,
                 8 * M * N * N);
    double usual = 5 * M * N * log2(N);
    cr_expect_float_eq(cost_in("c64", "Y[m, n] = dft(X[m, n] for n)").arithmetic, usual,
                       0.01 * usual);
}

Test(estimate, a_nested_reduction_counts_as_if_it_had_a_statement_of_its_own) {
    cr_expect_eq(cost_of("Y[m, n] = X[m, n] / sum(X[m, j] for j)").operations, 2 * M * N);
    cr_expect_eq(cost_of("Y[m, n] = X[m, n] - max(X[i, j] for i, j)").operations, 2 * M * N);
    cr_expect_eq(cost_of("Y[m, n] = sum(X[m, j] - max(X[i, j] for i) for j)").operations,
                 3 * M * N);
}

Test(estimate, a_reduction_that_depends_on_every_loop_counts_for_every_element) {
    cr_expect_eq(cost_of("Y[m, n] = sum(X[m, j] * X[m, n] for j)").operations, 2 * M * N * N);
    cr_expect_eq(cost_of("Y[m, n] = sum(X[m, j] for j in 0..n)").operations, M * N * N / 2.0);
}

Test(estimate, only_outputs_are_results) {
    cr_expect_eq(cost_of("t[m] = sum(X[m, j] for j)\n  Y[m, n] = t[m]").results, M * N);
}

Test(estimate, one_result_of_a_recurrence_needs_its_line_or_all_that_it_is_summed_over) {
    const char *steps = "h[m, n] = where(n > 0, h[m, n - 1], 0) + X[m, n] for n in 0..N forward";
    arena *a = arena_create();
    double line = cost_of(arena_format(a, "%s\n  Y[m, n] = h[m, n]", steps)).entangled;
    double all = cost_of(arena_format(a, "%s\n  Y[m, n] = sum(h[i, n] for i)", steps)).entangled;
    cr_expect_geq(line, N);
    cr_expect_float_eq(all, M * line, 1e-6);
    cr_expect_eq(cost_of("Y[m, n] = X[m, n] / sum(X[m, j] for j)").entangled, 0);
    arena_destroy(a);
}

Test(estimate, a_range_that_a_scalar_ends_is_estimated_at_its_longest_or_as_the_data_says) {
    arena *a = arena_create();
    const char *spec = "name: k\ninputs:\n  x: f32[1000]\n  n: i32\noutputs:\n  y: f32\n"
                       "compute: y = sum(x[i] for i in 0..n)\n";
    cr_expect_eq(kernel_estimate(kernel_from(a, spec), &(shape){{0}}).operations, 1000);
    const char *given = arena_format(a, "%stune: {data: {n: 300}}\n", spec);
    cr_expect_eq(kernel_estimate(kernel_from(a, given), &(shape){{0}}).operations, 300);
    arena_destroy(a);
}
