#include "tests/gen/plan/fixture.h"

#define Y "y: f32[M, N]"

Test(lowering, softmax_in_one_line_takes_each_reduction_once_and_keeps_its_exponentials) {
    expect_plans(Y,
                 "y[i, j] = exp(x[i, j] - max(x[i, k] for k)) / "
                 "sum(exp(x[i, l] - max(x[i, m] for m)) for l)",
                 "{(max1) (sum2_term) (sum2) y} | {(max1) (sum2) y} | {max1}{sum2_term}{sum2}{y}");
}

Test(lowering, a_variance_is_two_passes_and_shares_the_mean) {
    expect_plans(Y, "m[i] = mean(x[i, j] for j)\ny[i, j] = (x[i, j] - m[i]) * var(x[i, k] for k)",
                 "{(m) (mean1) y} | {m}{mean1}{y}");
}

Test(lowering, a_cumsum_is_a_whole_statement) {
    expect_plans(Y, "y[i, j] = 2 * cumsum(x[i, j] for j)", "{cumsum1}{y}");
    expect_plans(Y, "t[i, j] = exp(x[i, j])\ny[i, j] = cumsum(t[i, j] for j)", "{y}");
}

Test(lowering, a_reduction_is_not_shared_across_a_change_of_its_array) {
    expect_plans("p: f32[N]\nq: f32[M]",
                 "s = sum(p[j] for j)\np[j] = v[j] * s\nq[i] = u[i] * sum(p[j] for j)",
                 "{s}{p sum1}{q} | {s}{p}{sum1}{q}");
}

Test(lowering, a_read_that_leaves_a_loop_that_may_be_empty_is_checked) {
    planned p = plan_formulas("y: f32[M]", "y[i] = u[i] * sum(v[k] for k in 0..K)");
    const expr *sum = p.plans[0].groups[0].kernel->statements[0].value;
    cr_assert_eq(sum->op, OP_REDUCE);
    cr_expect_eq(sum->args[0]->outside, 1);
    arena_destroy(p.arena);
}

Test(lowering, a_window_that_moves_with_an_index_starts_at_zero) {
    expect_printed("y: f32[N - 8]", "y[j] = max(v[k] for k in j..j + 8)",
                   "max(v[j + k] for k in 0..8)");
    expect_printed("y: i64[N - 8]", "y[j] = argmax(v[k] for k in j..j + 8)", "for k in j..j + 8");
}
