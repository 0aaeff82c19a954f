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
    cr_expect_eq(cost_of("Y[m, n] = sum(X[m, j] for j in 0..n)").operations, M * N * N / 2);
}

Test(estimate, only_outputs_are_results) {
    cr_expect_eq(cost_of("t[m] = sum(X[m, j] for j)\n  Y[m, n] = t[m]").results, M * N);
}
