/* A reduction's `if`, as reductions over `where`: see gen/kernel/scatter.h. */
#include "gen/check/complex.h"
#include "gen/kernel/scatter.h"

/* A float equals an index by value, so that it names at most one element, as a key must. */
static const expr *equate_exactly(arena *a, const expr *test) {
    for (int side = 0; test->op == OP_EQ && side < 2; side++) {
        const expr *index = test->args[side];
        const expr *key = test->args[1 - side];
        if (type_table[key->type].is_float && index->op == OP_CAST &&
            index->args[0]->type == TYPE_I64 && expr_uses(index, OP_INDEX, -1) &&
            !expr_uses(index, OP_LOAD, -1)) {
            const expr *whole = expr_binary(a, OP_EQ, expr_unary(a, OP_FLOOR, key), key);
            const expr *place = expr_convert(a, OP_CAST, TYPE_I64, key);
            return expr_binary(a, OP_AND, whole, expr_binary(a, OP_EQ, place, index->args[0]));
        }
    }
    return test;
}

const expr *lower_filter(checker *c, scope *s, const syntax *filter) {
    if (filter->kind == SYNTAX_OPERATOR && filter->op == OP_AND) {
        const expr *first = lower_filter(c, s, filter->args[0]);
        return expr_binary(c->arena, OP_AND, first, lower_filter(c, s, filter->args[1]));
    }
    const operand given = complex_truth(c, lower_any(c, s, filter));
    const expr *test = equate_exactly(c->arena, cast_to(c, given, TYPE_BOOL));
    *s = branch_scope(c, s, see_through(c, test));
    return test;
}

/* A reduction's loops and its filter. */
typedef struct {
    arena *arena;
    const expr *reduce, *test;
} selection;

static const expr *reduce_passing(const selection *s, reduction kind, const expr *term) {
    const expr *identity = reduction_identity(s->arena, kind, term->type);
    return expr_reduce(s->arena, kind, s->reduce->loops, s->reduce->loop_count,
                       expr_where(s->arena, s->test, term, identity));
}

static const expr *mean_of_passing(const selection *s, const expr *term) {
    const expr *count = reduce_passing(s, REDUCE_SUM, expr_i64(s->arena, 1));
    return expr_binary(s->arena, OP_DIV, reduce_passing(s, REDUCE_SUM, term),
                       expr_convert(s->arena, OP_CAST, term->type, count));
}

/* A term that fails wins only if all that pass equal the identity. It is then the very first, and
 * the answer is the first that passes. */
static const expr *search_passing(const selection *s) {
    arena *a = s->arena;
    const expr *best = reduce_passing(s, s->reduce->reduction, s->reduce->args[0]);
    const expr *first = reduce_passing(s, REDUCE_MIN, expr_index(a, s->reduce->loops[0].index));
    const expr *none = expr_binary(a, OP_EQ, first, expr_i64(a, INT64_MAX));
    return expr_where(a, none, expr_i64(a, -1), expr_binary(a, OP_MAX, best, first));
}

static const expr *filtered(arena *a, const expr *reduce, const expr *test) {
    const selection s = {a, reduce, test};
    const expr *term = reduce->args[0];
    switch (reduce->reduction) {
    case REDUCE_MEAN:
        return mean_of_passing(&s, term);
    case REDUCE_VAR:
        term = expr_binary(a, OP_SUB, term, mean_of_passing(&s, term));
        return mean_of_passing(&s, expr_binary(a, OP_MUL, term, term));
    case REDUCE_ARGMIN:
    case REDUCE_ARGMAX:
        return search_passing(&s);
    default:
        return reduce_passing(&s, reduce->reduction, term);
    }
}

operand apply_filter(checker *c, operand whole, const expr *test) {
    whole.value = filtered(c->arena, whole.value, test);
    whole.single = whole.single ? filtered(c->arena, whole.single, test) : NULL;
    return whole;
}
