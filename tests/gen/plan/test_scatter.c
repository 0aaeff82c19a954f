#include "tests/gen/plan/fixture.h"
#include "tests/support/specs.h"

#define ARRAYS                                                                                     \
    "name: k\nsizes: {N: 1000000, K: 100000}\ninputs:\n  X: f32[N, 8]\n  C: f32[K, 8]\n"           \
    "  key: i32[N]\n  wide: u64[N]\noutputs:\n  y: f32[K]\ncompute: |\n  "

/* Every group of every plan must stay far below N times K operations. */
static void expect_linear(const char *formulas) {
    arena *a = arena_create();
    const kernel *k = kernel_from(a, arena_format(a, ARRAYS "%s\n", formulas));
    const plan *plans = NULL;
    for (int p = 0, count = plan_kernel(a, k, &(shape){{0}}, &plans); p < count; p++) {
        for (int g = 0; g < plans[p].group_count; g++) {
            const kernel_cost cost = kernel_estimate(plans[p].groups[g].kernel, &(shape){{0}});
            cr_expect_lt(cost.operations, 1e8, "%s: plan %s", formulas, plans[p].name);
        }
    }
    arena_destroy(a);
}

Test(scatter, every_plan_is_linear_in_the_terms) {
    expect_linear("y[c] = y[c] + sum(X[i, 0] for i if key[i] == c)");
    expect_linear("y[c] = sum(y[c] * X[i, 0] for i if c + 1 == key[i])");
    expect_linear("y[c] = var(X[i, d] for i, d if X[i, 1] > 0 and wide[i] == c)");
    expect_linear("y[c] = argmin(X[i, 0] for i if floor(X[i, 1] * K) == c)");
    expect_linear("y[c] = sum(sum(X[i, d] * C[c, d] for d) for i if key[i] == c)");
    expect_linear("y[c] = max(sum(1 for i if key[i] == b) for b in 0..K)");
    expect_linear("t[c] = sum(1 for i if key[i] == c) for c in -3..K\n  y[c] = t[c - 3] * t[c]");
}
