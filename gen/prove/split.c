/* Turns conditions into cases, each a list of inequalities. */
#include "gen/prove/solver.h"

#include <stddef.h>

enum { CLAIM_COST = 16, BRANCH_COST = 256 };

const claim *claim_add(arena *a, const claim *others, const expr *test) {
    return arena_copy(a, &(claim){.test = test, .next = others}, sizeof(claim));
}

const claim *claim_loop(arena *a, const claim *others, const loop *l) {
    const expr *index = expr_index(a, l->index);
    others = claim_add(a, others, expr_binary(a, OP_GE, index, l->start));
    return claim_add(a, others, expr_binary(a, OP_LT, index, l->end));
}

/* The claims of `pending`, with `test` in place of the first. */
static const claim *replace_first(solver *s, const claim *pending, const expr *test) {
    return arena_copy(s->arena, &(claim){test, pending->is_goal, pending->next}, sizeof(claim));
}

static bool is_integer_comparison(const expr *e) {
    return e->op >= OP_LT && e->op <= OP_NE && !type_table[e->args[0]->type].is_float &&
           e->args[0]->type != TYPE_U64;
}

static const expr *widened(arena *a, const expr *e) {
    bool promoted =
        e->op == OP_CAST && e->type == TYPE_I32 && type_table[e->args[0]->type].bytes < 4;
    return expr_convert(a, OP_CAST, TYPE_I64, promoted ? e->args[0] : e);
}

static const expr *not_negative(arena *a, const expr *e) {
    return expr_binary(a, OP_GE, e, expr_i64(a, 0));
}

/* x - y - gap >= 0 */
static const expr *exceeds(arena *a, const expr *x, const expr *y, int gap) {
    return not_negative(a, expr_binary(a, OP_SUB, expr_binary(a, OP_SUB, x, y), expr_i64(a, gap)));
}

static const expr *plain_comparison(arena *a, op o, const expr *x, const expr *y) {
    if (o == OP_EQ || o == OP_NE) {
        return expr_binary(a, o == OP_EQ ? OP_AND : OP_OR, exceeds(a, x, y, o == OP_NE),
                           exceeds(a, y, x, o == OP_NE));
    }
    return o == OP_GE || o == OP_GT ? exceeds(a, x, y, o == OP_GT) : exceeds(a, y, x, o == OP_LT);
}

/* One step toward `and`s and `or`s of `i64 >= 0`; NULL if the test says nothing of integers. */
static const expr *plainer(arena *a, const expr *test) {
    static const op opposite[OP_COUNT] = {
        [OP_LT] = OP_GE, [OP_LE] = OP_GT, [OP_GT] = OP_LE,  [OP_GE] = OP_LT,
        [OP_EQ] = OP_NE, [OP_NE] = OP_EQ, [OP_AND] = OP_OR, [OP_OR] = OP_AND};
    bool negated = test->op == OP_NOT;
    const expr *e = negated ? test->args[0] : test;
    if (e->op == OP_AND || e->op == OP_OR) {
        return expr_binary(a, opposite[e->op], expr_unary(a, OP_NOT, e->args[0]),
                           expr_unary(a, OP_NOT, e->args[1]));
    }
    if (is_integer_comparison(e)) {
        return plain_comparison(a, negated ? opposite[e->op] : e->op, widened(a, e->args[0]),
                                widened(a, e->args[1]));
    }
    if (e->op == OP_CAST && !type_table[e->args[0]->type].is_float) {
        return plain_comparison(a, negated ? OP_EQ : OP_NE, widened(a, e->args[0]), expr_i64(a, 0));
    }
    return NULL;
}

/* The outermost min, max or where in the integer arithmetic of `e` that is to be split. */
static const expr *find_choice(const splitter *how, const expr *e) {
    if (e->op == OP_MIN || e->op == OP_MAX || e->op == OP_WHERE) {
        return how->splits(e) ? e : NULL;
    }
    for (int i = 0; e->op != OP_LOAD && e->op != OP_REDUCE && i < e->arg_count; i++) {
        const expr *found = e->args[i]->type == TYPE_I64 ? find_choice(how, e->args[i]) : NULL;
        if (found) {
            return found;
        }
    }
    return NULL;
}

static const expr *swap_node(arena *a, const expr *e, void *context) {
    (void)a;
    const expr **old_and_new = (const expr **)context;
    return expr_equal(e, old_and_new[0]) ? old_and_new[1] : e;
}

static int count_uses(const expr *e, const expr *part) {
    int count = expr_equal(e, part);
    for (int i = 0; e->weight > part->weight && i < e->arg_count; i++) {
        count += count_uses(e->args[i], part);
    }
    return count;
}

/* `value >= 0` without `choice`. A min or max that is one whole term needs no condition. */
static const expr *without_choice(arena *a, const expr *value, polynomial p, const expr *choice) {
    const expr *sides[2];
    for (int side = 0; side < 2; side++) {
        const expr *swap[] = {choice, choice->args[choice->arg_count - 2 + side]};
        sides[side] = not_negative(a, expr_rewrite(a, value, swap_node, (void *)swap));
    }
    const expr *first = choice->args[0];
    if (choice->op != OP_WHERE) {
        int64_t factor = polynomial_coefficient(p, &(term){.degree = 1, .atoms = {choice}});
        if (factor != 0 && count_uses(value, choice) == 1) {
            bool both = (choice->op == OP_MIN) == (factor > 0);
            return expr_binary(a, both ? OP_AND : OP_OR, sides[0], sides[1]);
        }
        first = expr_binary(a, choice->op == OP_MIN ? OP_LE : OP_GE, first, choice->args[1]);
    }
    return expr_binary(a, OP_OR, expr_binary(a, OP_AND, first, sides[0]),
                       expr_binary(a, OP_AND, expr_unary(a, OP_NOT, first), sides[1]));
}

/* Takes in the first claim, or makes it plainer, and gives what is left to do. */
static const claim *absorb(solver *s, const splitter *how, const claim *pending, region *r) {
    arena *a = s->arena;
    const expr *test = pending->test;
    if (test->op == OP_AND) {
        const claim *second = replace_first(s, pending, test->args[1]);
        return arena_copy(a, &(claim){test->args[0], pending->is_goal, second}, sizeof(claim));
    }
    if (test->op == OP_GE && test->args[0]->type == TYPE_I64 && expr_is_integer(test->args[1], 0)) {
        solver_spend(s, test->weight);
        polynomial p = polynomial_of(a, test->args[0]);
        const expr *value = polynomial_expr(a, p);
        const expr *choice = find_choice(how, value);
        if (choice) {
            return replace_first(s, pending, without_choice(a, value, p, choice));
        }
        r->facts = fact_add(s, r->facts, p, pending->is_goal);
        return pending->next;
    }
    const expr *next = plainer(a, test);
    r->exact &= next || test->op == OP_CONST;
    return next ? replace_first(s, pending, next) : pending->next;
}

/* Choices wait until all else is known, since a contradiction often makes them needless. */
bool split_claims(solver *s, const splitter *how, const claim *pending, region so_far) {
    claim *choices = NULL;
    while (pending && solver_spend(s, CLAIM_COST)) {
        if (expr_is_integer(pending->test, 0)) {
            return true;
        }
        if (pending->test->op == OP_OR) {
            claim held = {pending->test, pending->is_goal, choices};
            choices = arena_copy(s->arena, &held, sizeof held);
            pending = pending->next;
        } else {
            pending = absorb(s, how, pending, &so_far);
        }
    }
    if (facts_contradict(s, so_far.facts)) {
        return true;
    }
    if (!choices || !solver_spend(s, BRANCH_COST)) {
        so_far.exact &= s->fuel > 0;
        return how->visit(s, so_far, how->context);
    }
    return split_claims(s, how, replace_first(s, choices, choices->test->args[0]), so_far) &&
           split_claims(s, how, replace_first(s, choices, choices->test->args[1]), so_far);
}

static bool splits_all(const expr *e) {
    (void)e;
    return true;
}

static bool stop(solver *s, region r, void *context) {
    (void)s;
    (void)r;
    (void)context;
    return false;
}

bool refute(solver *s, const fact *facts, const claim *claims) {
    return split_claims(s, &(splitter){splits_all, stop, NULL}, claims, (region){facts, true});
}

bool prove(const claim *given, const expr *test) {
    solver s = solver_open();
    bool proved = refute(&s, NULL, claim_add(s.arena, given, expr_unary(s.arena, OP_NOT, test)));
    solver_close(&s);
    return proved;
}
