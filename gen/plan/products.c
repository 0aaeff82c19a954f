/* Brings sums into the form that the templates for products take: one factor times another. */
#include "gen/plan/passes.h"

enum { MOST_DIVISORS = 4 };

/* Whether every index around the sum that `part` uses, `whole` uses too. */
static bool has_indices_of(const expr *whole, const expr *part, scope around) {
    bool has = true;
    for (int level = 0; level < around.depth; level++) {
        has &= !expr_uses(part, OP_INDEX, level) || expr_uses(whole, OP_INDEX, level);
    }
    return has;
}

/* `x * y / z` as `x * (y / z)`, or the other way round, so that no factor gains an index. */
static const expr *divide_factor(arena *a, const expr *e, scope around, int divisors) {
    if (e->op != OP_DIV || divisors == MOST_DIVISORS) {
        return e;
    }
    const expr *product = divide_factor(a, e->args[0], around, divisors + 1);
    for (int side = 1; product->op == OP_MUL && side >= 0; side--) {
        if (has_indices_of(product->args[side], e->args[1], around)) {
            const expr *args[] = {product->args[0], product->args[1]};
            args[side] = expr_binary(a, OP_DIV, args[side], e->args[1]);
            return expr_rebuild(a, product, args, NULL);
        }
    }
    return e;
}

static const expr *rewrite_sum(const expr *e, scope around, void *context) {
    const draft *d = context;
    if (e->op != OP_REDUCE || e->reduction != REDUCE_SUM || e->args[0]->op != OP_DIV) {
        return e;
    }
    const expr *term = divide_factor(d->arena, e->args[0], around, 0);
    const expr *regrouped = expr_rebuild(d->arena, e, &term, e->loops);
    return draft_is_contraction(d, regrouped, around) ? regrouped : e;
}

void draft_find_products(draft *d) {
    for (stage *s = d->stages; s < d->stages + d->stage_count; s++) {
        if (s->reduction_count > 0 && !s->recurs) {
            nest_rewrite_statement(d->arena, &s->statement, rewrite_sum, d);
            stage_survey(d, s);
        }
    }
}
