#include "tests/gen/plan/fixture.h"

#define Y "y: f32[M, N]"
#define PRODUCT "h[i, j] = sum(a[i, k] * b[k, j] for k)"

Test(inlining, a_contraction_takes_its_epilogue_however_often_that_reads_it) {
    expect_plans(Y, PRODUCT " + v[j]\ny[i, j] = h[i, j] * sigmoid(h[i, j] ** 3)", "{y}");
}

Test(inlining, two_contractions_never_share_a_group) {
    expect_plans(Y, PRODUCT "\ny[i, j] = h[i, j] * sum(a[i, k] * c[j, k] for k)",
                 "{sum1}{y} | {(sum1) y} | {sum1}{y}");
}

Test(inlining, a_costly_operand_is_offered_stored_and_inlined) {
    expect_plans(Y, "g[i, k] = tanh(a[i, k])\ny[i, j] = sum(g[i, k] * b[k, j] for k)",
                 "{g}{y} | {y} | {g}{y}");
}

Test(inlining, a_pairwise_sum_nests_in_the_reduction_that_reads_it) {
    expect_plans("y: i32[M]",
                 "d[i, j] = sum((a[i, k] - c[j, k]) ** 2 for k)\ny[i] = argmin(d[i, j] for j)",
                 "{y}");
}

Test(inlining, dead_temporaries_are_dropped) {
    expect_plans(Y, PRODUCT "\nt[i] = max(h[i, j] for j)\ny[i, j] = x[i, j]", "{y}");
}

Test(inlining, old_values_are_saved_before_they_are_overwritten) {
    expect_plans("p: f32[N]\nq: f32[N]", "t[j] = p[j]\np[j] = v[j]\nq[j] = t[N - 1 - j]",
                 "{t p}{q}");
    expect_plans("p: f32[N]", "t[j] = p[j]\np[j] = t[N - 1 - j]", "{t}{p}");
    expect_plans("p: f32[N]", "t[j] = 2 * p[j]\np[j] = t[j] + v[j]", "{p}");
}

Test(inlining, a_read_that_may_miss_the_temporary_stays_a_read) {
    expect_plans("y: f32[N]", "t[j] = v[j] + 1\ny[j] = where(j > 0, t[j - 1], 0)", "{t}{y}");
}

Test(inlining, repeated_squaring_does_not_grow_without_bound) {
    arena *a = arena_create();
    text formulas = text_new(a);
    text_add(&formulas, "t0[j] = v[j]\n");
    for (int i = 0; i < 100; i++) {
        text_format(&formulas, "t%d[j] = t%d[j] * t%d[j] + 0.5\n", i + 1, i, i);
    }
    text_add(&formulas, "y[j] = t100[j]");
    planned p = plan_formulas("y: f32[N]", formulas.data);
    for (int g = 0; g < p.plans[0].group_count; g++) {
        const kernel *k = p.plans[0].groups[g].kernel;
        for (int i = 0; i < k->statement_count; i++) {
            cr_expect_leq(k->statements[i].value->weight, 4096);
        }
    }
    arena_destroy(p.arena);
    arena_destroy(a);
}

Test(inlining, a_temporary_with_a_range_is_inlined_at_the_element_that_was_read) {
    expect_printed("y: f32", "t[j] = exp(v[j]) for j in 1..N\ny = sum(t[j] for j in 1..N)",
                   "sum(exp(v[j]) for j in 1..N)");
}
