#include "gen/prove/polynomial.h"
#include "gen/prove/prove.h"

#include <criterion/criterion.h>

Test(prove, like_terms_cancel_through_products) {
    arena *a = arena_create();
    const expr *m = expr_size(a, 0);
    const expr *n = expr_size(a, 1);
    const expr *rows = expr_binary(a, OP_MUL, expr_binary(a, OP_SUB, m, expr_i64(a, 1)), n);
    const expr *rest = expr_binary(a, OP_SUB, expr_binary(a, OP_MUL, n, m), rows);
    cr_assert(expr_equal(polynomial_simplify(a, rest), n));
    arena_destroy(a);
}

Test(prove, it_knows_that_values_are_whole) {
    arena *a = arena_create();
    const expr *n = expr_size(a, 0);
    const expr *twice = expr_binary(a, OP_MUL, n, expr_i64(a, 2));
    const expr *half = expr_binary(a, OP_FLOORDIV, n, expr_i64(a, 2));
    cr_assert(prove(NULL, expr_binary(a, OP_NE, twice, expr_i64(a, 7))));
    cr_assert_not(prove(NULL, expr_binary(a, OP_NE, twice, expr_i64(a, 8))));
    cr_assert(prove(NULL, expr_binary(a, OP_LE, half, n)));
    cr_assert_not(prove(NULL, expr_binary(a, OP_LT, half, n)));
    arena_destroy(a);
}

Test(prove, a_triangle_is_projected_exactly) {
    arena *a = arena_create();
    loop loops[] = {{0, expr_i64(a, 0), expr_size(a, 0)}, {1, expr_i64(a, 0), expr_index(a, 0)}};
    const claim *inside = claim_loop(a, claim_loop(a, NULL, &loops[0]), &loops[1]);
    const expr *total = expr_binary(a, OP_ADD, expr_index(a, 0), expr_index(a, 1));
    reach r = prove_reach(a, inside, expr_binary(a, OP_GE, total, expr_size(a, 1)));
    cr_assert(r.exact && !r.unbounded);
    for (int code = 0; code < 6 * 12; code++) {
        int64_t sizes[] = {code % 6, code / 6};
        int64_t never = 0;
        cr_assert(expr_evaluate(r.never, &(bindings){.sizes = sizes}, &never));
        cr_assert_eq(never, sizes[0] < 2 || (2 * sizes[0]) - 3 < sizes[1]);
    }
    int64_t highest = 0;
    const expr *limit = prove_extreme(a, inside, loops, 2, total, true);
    cr_assert(expr_evaluate(limit, &(bindings){.sizes = (int64_t[]){10}}, &highest));
    cr_assert_eq(highest, 17);
    arena_destroy(a);
}
