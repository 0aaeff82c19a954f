/* Projects loop indices out of a set of claims, innermost first, to leave a condition on sizes. */
#include "gen/prove/solver.h"

#include <stdlib.h>

enum { MAX_CASES = 16 };

/* Each case is a list of facts on sizes under which some point may meet the claims. */
typedef struct {
    const fact *cases[MAX_CASES];
    int case_count;
    bool exact, unbounded;
    const expr *obstacle;
} projection;

static bool varies(const expr *e) {
    return !is_size_expression(e);
}

static bool note_index(const expr *e, void *context) {
    int *highest = context;
    if (e->op == OP_INDEX && e->id > *highest) {
        *highest = e->id;
    }
    return e->op != OP_REDUCE;
}

static int innermost_index(const fact *facts) {
    int highest = -1;
    for (const fact *f = facts; f; f = f->next) {
        for (int i = 0; i < f->value.count; i++) {
            for (int j = 0; j < f->value.terms[i].degree; j++) {
                expr_walk(f->value.terms[i].atoms[j], note_index, &highest);
            }
        }
    }
    return highest;
}

/* Forgetting a fact only lets more points in; but without the goal, the answer is worthless. */
static void forget(solver *s, projection *p, const fact *f) {
    p->exact = false;
    if (f->is_goal) {
        p->unbounded = true;
        p->obstacle =
            expr_binary(s->arena, OP_MAX, p->obstacle, polynomial_expr(s->arena, f->value));
    }
}

/* The facts of a region, by how they use one index. */
typedef struct {
    term index;
    const fact *lower, *upper; /* constant * index + the rest */
    const fact *curved;        /* in any other way */
    const fact *free;
} sorted_facts;

static sorted_facts sort_facts(solver *s, const fact *facts, int index) {
    sorted_facts sorted = {.index = {1, {expr_index(s->arena, index)}, 1}};
    for (const fact *f = facts; f; f = f->next) {
        int uses = 0;
        for (int i = 0; i < f->value.count; i++) {
            for (int j = 0; j < f->value.terms[i].degree; j++) {
                uses += expr_uses(f->value.terms[i].atoms[j], OP_INDEX, index);
            }
        }
        int64_t step = polynomial_coefficient(f->value, &sorted.index);
        const fact **list = uses == 0 ? &sorted.free : &sorted.curved;
        if (uses == 1 && step != 0) {
            list = step > 0 ? &sorted.lower : &sorted.upper;
        }
        *list = arena_copy(s->arena, &(fact){f->value, f->is_goal, *list}, sizeof(fact));
    }
    return sorted;
}

/* The least or greatest index that a linear fact allows. */
static const expr *limit_of(solver *s, const fact *f, const term *index) {
    arena *a = s->arena;
    int64_t step = polynomial_coefficient(f->value, index);
    const expr *part = expr_binary(a, OP_MUL, index->atoms[0], expr_i64(a, step));
    const expr *rest =
        polynomial_simplify(a, expr_binary(a, OP_SUB, polynomial_expr(a, f->value), part));
    const expr *limit = expr_binary(a, OP_FLOORDIV, rest, expr_i64(a, llabs(step)));
    return step > 0 ? expr_unary(a, OP_NEG, limit) : limit;
}

/* What follows from one lower and one upper limit: that they leave room, and that each curved fact
 * can hold between them. */
static const fact *between(solver *s, projection *p, const fact *all, const sorted_facts *sorted,
                           const fact *lower, const fact *upper, const fact *result) {
    int64_t up = polynomial_coefficient(lower->value, &sorted->index);
    int64_t down = -polynomial_coefficient(upper->value, &sorted->index);
    bool is_goal = lower->is_goal || upper->is_goal;
    polynomial room;
    interval range = {limit_of(s, lower, &sorted->index), limit_of(s, upper, &sorted->index), true};
    const expr *width = expr_binary(s->arena, OP_SUB, range.high, range.low);
    /* With two steps above 1 there may be room and no whole number in it. Rounding tells, but would
     * make the limits of outer indices curved. */
    if (up > 1 && down > 1 && is_size_expression(width)) {
        result = fact_add(s, result, polynomial_of(s->arena, width), is_goal);
    } else if (polynomial_combine(s->arena, down, lower->value, up, upper->value, &room)) {
        result = fact_add(s, result, room, is_goal);
        p->exact &= up == 1 || down == 1;
    } else {
        forget(s, p, &(fact){.is_goal = is_goal});
    }
    for (const fact *f = sorted->curved; f; f = f->next) {
        interval values = interval_of(s, all, polynomial_expr(s->arena, f->value),
                                      sorted->index.atoms[0]->id, range);
        if (values.high) {
            result =
                fact_add(s, result, polynomial_of(s->arena, values.high), f->is_goal || is_goal);
            p->exact &= values.exact && !sorted->curved->next;
        } else {
            forget(s, p, &(fact){f->value, f->is_goal || is_goal, NULL});
        }
    }
    return result;
}

static const fact *project_index(solver *s, projection *p, const fact *facts, int index) {
    sorted_facts sorted = sort_facts(s, facts, index);
    const fact *result = sorted.free;
    for (const fact *f = facts; f && !(sorted.lower && sorted.upper); f = f->next) {
        forget(s, p, f);
    }
    for (const fact *lower = sorted.lower; lower; lower = lower->next) {
        for (const fact *upper = sorted.upper; upper && s->fuel > 0; upper = upper->next) {
            result = between(s, p, facts, &sorted, lower, upper, result);
        }
    }
    return result;
}

static const expr *fact_fails(solver *s, const fact *f) {
    arena *a = s->arena;
    const expr *opposite = expr_binary(a, OP_SUB, expr_i64(a, -1), polynomial_expr(a, f->value));
    return polynomial_test(a, polynomial_of(a, opposite));
}

/* True where one of the facts fails. Those of the goal come first, since they settle a good
 * call. */
static const expr *any_fails(solver *s, const fact *facts) {
    const expr *result = expr_integer(s->arena, TYPE_BOOL, 0);
    for (int goals = 1; goals >= 0; goals--) {
        for (const fact *f = facts; f; f = f->next) {
            if (f->is_goal == goals) {
                result = expr_binary(s->arena, OP_OR, result, fact_fails(s, f));
            }
        }
    }
    return result;
}

static const claim *claim_facts(solver *s, const claim *others, const fact *facts) {
    for (const fact *f = facts; f; f = f->next) {
        others = claim_add(s->arena, others, polynomial_test(s->arena, f->value));
    }
    return others;
}

/* Whether the facts, all size expressions, imply that `test` is false. */
static bool rule_out(solver *s, const fact *some, const fact *more, const expr *test) {
    return refute(s, NULL,
                  claim_facts(s, claim_facts(s, claim_add(s->arena, NULL, test), some), more));
}

static const fact *without_redundant(solver *s, const fact *facts) {
    const fact *kept = NULL;
    for (const fact *f = facts; f; f = f->next) {
        if (!rule_out(s, kept, f->next, fact_fails(s, f))) {
            kept = arena_copy(s->arena, &(fact){f->value, f->is_goal, kept}, sizeof(fact));
        }
    }
    return kept;
}

static void add_case(solver *s, projection *p, const fact *facts) {
    int kept = 0;
    for (int i = 0; i < p->case_count; i++) {
        if (rule_out(s, facts, NULL, any_fails(s, p->cases[i]))) {
            return;
        }
    }
    for (int i = 0; i < p->case_count; i++) {
        if (!rule_out(s, p->cases[i], NULL, any_fails(s, facts))) {
            p->cases[kept++] = p->cases[i];
        }
    }
    p->case_count = kept;
    if (kept == MAX_CASES) {
        forget(s, p, &(fact){.is_goal = true});
    } else {
        p->cases[p->case_count++] = facts;
    }
}

static bool project_region(solver *s, region r, void *context) {
    projection *whole = context;
    projection p = *whole;
    p.exact &= r.exact;
    const fact *facts = r.facts;
    for (int index = innermost_index(facts); index >= 0 && s->fuel > 0;
         index = innermost_index(facts)) {
        facts = project_index(s, &p, facts, index);
    }
    const fact *of_sizes = NULL;
    for (const fact *f = facts; f; f = f->next) {
        if (is_size_expression(polynomial_expr(s->arena, f->value))) {
            of_sizes = fact_add(s, of_sizes, f->value, f->is_goal);
        } else {
            forget(s, &p, f);
        }
    }
    if (!refute(s, NULL, claim_facts(s, NULL, facts))) {
        add_case(s, &p, without_redundant(s, of_sizes));
        *whole = p;
    }
    return s->fuel > 0;
}

reach prove_reach(arena *a, const claim *given, const expr *goal) {
    solver s = solver_open();
    projection p = {.exact = true, .obstacle = expr_i64(s.arena, 0)};
    const claim asked = {goal, true, given};
    split_claims(&s, &(splitter){varies, project_region, &p}, goal ? &asked : given,
                 (region){NULL, true});
    const expr *never = expr_integer(s.arena, TYPE_BOOL, s.fuel > 0);
    for (int i = 0; i < p.case_count; i++) {
        never = expr_binary(s.arena, OP_AND, never, any_fails(&s, p.cases[i]));
    }
    reach result = {.exact = p.exact && s.fuel > 0, .unbounded = p.unbounded || s.fuel == 0};
    result.obstacle = solver_keep(a, p.obstacle);
    result.never = solver_keep(a, never);
    solver_close(&s);
    return result;
}
