#include "tests/support/specs.h"

#include <criterion/criterion.h>

enum { M = 10, N = 100 };

static kernel_cost cost_of(const char *formulas) {
    arena *a = arena_create();
    const char *spec = arena_format(a,
                                    "name: k\nsizes: {M: %d, N: %d}\ninputs:\n  X: f32[M, N]\n"
                                    "outputs:\n  Y: f32[M, N]\ncompute: |\n  %s\n",
                                    M, N, formulas);
    kernel_cost cost = kernel_estimate(kernel_from(a, spec), &(shape){{0}});
    arena_destroy(a);
    return cost;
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
