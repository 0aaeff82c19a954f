#include "tests/gen/plan/fixture.h"

#define Y "y: f32[M, N]"

Test(clusters, sibling_sums_share_their_indices_and_their_common_terms) {
    planned p = plan_formulas("f: f32[N]\ng: f32[N]",
                              "w[i, j] = rsqrt(v[i] * v[j] + 1)\nf[i] = sum(w[i, j] for j)\n"
                              "g[i] = max(w[i, k] for k)");
    cr_assert_eq(p.plans[0].group_count, 1);
    const kernel *k = p.plans[0].groups[0].kernel;
    cr_assert_eq(k->statement_count, 2);
    cr_expect_eq(k->index_count, 2);
    cr_expect(expr_equal(k->statements[0].value->args[0], k->statements[1].value->args[0]));
    arena_destroy(p.arena);
}

Test(clusters, only_element_wise_siblings_read_both_the_old_and_the_new_value) {
    expect_plans("p: f32[N]\nq: f32[N]", "p[j] = p[j] + v[j]\nq[j] = p[j] + v[j]", "{p q}");
    expect_plans("p: f32[N]\nq: f32[N]", "p[j] = p[j] + v[j]\nq[j] = max(p[j] + x[i, j] for i)",
                 "{p}{q}");
    expect_plans("p: f32[N]\nq: f32[N]", "p[j] = exp(v[j])\nq[j] = p[j] + v[j]", "{p q}");
}

Test(clusters, rows_lead_with_their_shared_index_along_any_axis) {
    const char *formulas = "m[j] = max(x[i, j] for i)\ny[i, j] = x[i, j] - m[j]";
    expect_plans(Y, formulas, "{(m) y} | {m}{y}");
    planned p = plan_formulas(Y, formulas);
    const statement *s = p.plans[0].groups[0].kernel->statements;
    cr_expect_eq(s[0].loops[0].index, s[1].loops[0].index);
    cr_expect_eq(s[1].loops[0].index, s[1].subscripts[1]);
    arena_destroy(p.arena);
}

Test(clusters, rows_take_in_the_other_readers_of_their_temporaries) {
    expect_plans(Y "\nr: f32[M]",
                 "m[i] = max(x[i, j] for j)\nw[j] = exp(v[j])\ny[i, j] = x[i, j] * m[i] * w[j]\n"
                 "r[i] = m[i] + 1",
                 "{w}{(m) y r} | {m}{w}{y}{r}");
}

Test(clusters, stages_with_no_shared_index_stay_apart) {
    expect_plans("y: f32[N]", "y[j] = v[j] / sum(v[k] for k)", "{sum1}{y}");
}

Test(clusters, attention_is_one_group_that_leaves_its_projections_out) {
    planned p = plan_formulas(
        "y: f32[M, N]",
        "q[i, k] = sum(x[i, j] * c[j, k] for j)\ns[i, j] = sum(q[i, k] * c[j, k] for k)\n"
        "m[i] = max(s[i, j] for j)\ne[i, j] = exp(s[i, j] - m[i])\nl[i] = sum(e[i, j] for j)\n"
        "o[i, k] = sum(e[i, j] * c[j, k] for j) / l[i]\ny[i, j] = sum(o[i, k] * b[k, j] for k)");
    cr_assert_eq(p.plans[0].group_count, 3);
    cr_expect_eq(p.plans[0].groups[1].kernel->statement_count, 5);
    cr_expect_eq(p.plans[1].group_count, 5);
    arena_destroy(p.arena);
}

Test(clusters, large_dense_layers_are_first_offered_apart) {
    planned p = plan_formulas("y: f32[M, N]", "h[i, l] = max(sum(x[i, j] * z[l, j] for j), 0)\n"
                                              "y[i, j] = sum(h[i, l] * z[l, j] for l)");
    cr_expect_eq(p.plans[0].group_count, 2);
    cr_expect_eq(p.plans[1].group_count, 1);
    arena_destroy(p.arena);
}

Test(clusters, a_product_and_a_norm_are_first_offered_apart) {
    expect_plans(Y,
                 "h[i, j] = sum(a[i, k] * b[k, j] for k)\ny[i, j] = h[i, j] / max(h[i, l] for l)",
                 "{h}{(max1) y} | {(h) (max1) y} | {h}{max1}{y}");
}

Test(clusters, a_stencil_chain_is_offered_tiled_inlined_and_stored) {
    const char *across = "t[i, j] = exp(x[i, j] + x[i, j + 1]) for i in 0..M, j in 0..N - 1\n";
    static const char *const downs[] = {"t[i, j] + t[i + 1, j]", "sum(t[i + r, j] for r in 0..2)"};
    arena *a = arena_create();
    for (int i = 0; i < COUNT_OF(downs); i++) {
        expect_plans("y: f32[M - 1, N - 1]", arena_format(a, "%sy[i, j] = %s", across, downs[i]),
                     "{(t) y} | {y} | {t}{y}");
    }
    arena_destroy(a);
}

Test(clusters, a_light_stencil_stage_is_recomputed) {
    expect_plans("y: f32[M - 1, N - 1]",
                 "t[i, j] = x[i, j] + x[i, j + 1] * 3 for i in 0..M, j in 0..N - 1\n"
                 "y[i, j] = t[i, j] + t[i + 1, j]",
                 "{y} | {t}{y}");
}

Test(clusters, a_stage_is_kept_in_place_of_several_cheap_ones_that_it_feeds) {
    expect_plans("y: f32[N - 1]",
                 "g[j] = exp(v[j])\np[j] = g[j] * g[j]\nq[j] = g[j] * 3\n"
                 "y[j] = p[j] * q[j + 1] + p[j + 1] * q[j]",
                 "{(g) y} | {y} | {p q}{y}");
}

Test(clusters, a_stage_that_is_read_far_off_is_not_tiled) {
    expect_plans("y: f32[N - 40]", "t[j] = exp(v[j])\ny[j] = t[j] + t[j + 40]",
                 "{t}{y} | {y} | {t}{y}");
}

Test(clusters, stored_temporaries_share_slots_once_they_are_dead) {
    planned p = plan_formulas("y: f32[N]", "p[j] = cumsum(v[j] for j)\nq[j] = cumsum(p[j] for j)\n"
                                           "r[j] = cumsum(q[j] for j)\ny[j] = cumsum(r[j] for j)");
    const int *slots = p.plans[0].slots + p.plans[0].array_count - 4;
    cr_expect_eq(p.plans[0].slot_count, 2);
    cr_expect(slots[0] == -1 && slots[1] == 0 && slots[2] == 1 && slots[3] == 0);
    arena_destroy(p.arena);
}

Test(clusters, equal_work_gives_equal_groups_whatever_the_names) {
    planned one = plan_formulas(Y, "y[i, j] = sum(a[i, k] * b[k, j] for k) + x[i, j]");
    planned two = plan_formulas(Y, "h[q, p] = sum(a[p, r] * b[r, q] for r)\n"
                                   "y[m, n] = h[n, m] + z[m, n]");
    cr_expect(digest_equal(kernel_digest(one.plans[0].groups[0].kernel),
                           kernel_digest(two.plans[0].groups[0].kernel)));
    arena_destroy(one.arena);
    arena_destroy(two.arena);
}
