#include "tuner/verify/factors.h"

enum { MOST_DEPTH = 6 };

typedef struct {
    const kernel *kernel;
    bool found;
} search;

/* A read of a temporary stands for its formula. */
static const expr *see_through(const kernel *k, const expr *e) {
    for (int i = k->statement_count - 1; i >= 0; i--) {
        const statement *s = &k->statements[i];
        if (e->op == OP_LOAD && e->id == s->array && k->arrays[e->id].role == ROLE_TEMPORARY) {
            e = s->value;
        }
    }
    return e;
}

static bool has_own_index(const kernel *k, const expr *e, const expr *other) {
    bool found = false;
    for (int index = 0; !found && index < k->index_count; index++) {
        found = expr_uses(e, OP_INDEX, index) && !expr_uses(other, OP_INDEX, index);
    }
    return found;
}

/* Whether some factor of a product is itself one of two operands, as a matrix product's term is. */
static bool has_inner_pair(const kernel *k, const expr *product, int depth) {
    bool found = false;
    for (int i = 0; !found && i < product->arg_count; i++) {
        const expr *factor = see_through(k, product->args[i]);
        found =
            factor->op == OP_MUL && (depth == MOST_DEPTH || has_inner_pair(k, factor, depth + 1) ||
                                     (has_own_index(k, factor->args[0], factor->args[1]) &&
                                      has_own_index(k, factor->args[1], factor->args[0])));
    }
    return found;
}

static bool may_regroup(const kernel *k, const expr *term) {
    term = see_through(k, term->op == OP_WHERE ? term->args[1] : term);
    const expr *dividend = term;
    while (dividend->op == OP_DIV) {
        dividend = dividend->args[0];
    }
    return dividend->op == OP_MUL && (dividend != term || has_inner_pair(k, term, 0));
}

static bool check_sum(const expr *e, void *context) {
    search *s = context;
    s->found |= e->op == OP_REDUCE && (e->reduction == REDUCE_SUM || e->reduction == REDUCE_MEAN) &&
                type_table[e->type].is_float && may_regroup(s->kernel, e->args[0]);
    return !s->found;
}

bool kernel_may_regroup(const kernel *k) {
    search s = {k, false};
    for (int i = 0; i < k->statement_count; i++) {
        statement_walk(&k->statements[i], check_sum, &s);
    }
    return s.found;
}
