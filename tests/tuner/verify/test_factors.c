#include "tests/support/specs.h"
#include "tuner/verify/factors.h"

#include <criterion/criterion.h>

static bool may_regroup(const char *formulas) {
    arena *a = arena_create();
    const char *spec = arena_format(a,
                                    "name: k\ninputs:\n  A: f32[8, 8]\n  w: f32[8]\n"
                                    "outputs:\n  C: f32[8, 8]\ncompute: |\n  %s\n",
                                    formulas);
    bool may = kernel_may_regroup(kernel_from(a, spec));
    arena_destroy(a);
    return may;
}

Test(factors, a_term_that_is_two_operands_already_meets_all_extreme_values) {
    cr_expect(!may_regroup("C[i, j] = sum(A[i, k] * A[k, j] for k)"));
    cr_expect(!may_regroup("C[i, j] = sum(A[i, k] * w[k] * A[k, j] for k)"));
    cr_expect(!may_regroup("C[i, j] = sum(A[i, k] / w[i] * A[k, j] for k)"));
}

Test(factors, a_factor_or_divisor_after_both_operands_may_move) {
    cr_expect(may_regroup("C[i, j] = sum(A[i, k] * A[k, j] * w[k] for k)"));
    cr_expect(may_regroup("C[i, j] = mean(A[i, k] * A[k, j] / w[j] for k)"));
    cr_expect(
        may_regroup("t[i, j, k] = A[i, k] * A[k, j]\n  C[i, j] = sum(t[i, j, k] * w[k] for k)"));
}
