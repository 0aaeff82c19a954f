/* The values of size expressions and loop bounds. */
#include "gen/kernel/memo.h"
#include "gen/kernel/node.h"

typedef struct {
    const bindings *values;
    memo known;
} evaluator;

static bool evaluate(evaluator *v, const expr *e, int64_t *result);

static bool look_up(const int64_t *table, int id, int64_t *result) {
    if (table) {
        *result = table[id];
    }
    return table != NULL;
}

static bool evaluate_operation(evaluator *v, const expr *e, int64_t *result) {
    int64_t x;
    int64_t y = 0;
    if (!evaluate(v, e->args[0], &x)) {
        return false;
    }
    switch (e->op) {
    case OP_CAST:
        *result = constant_cast_integer(e->type, e->args[0]->type, x);
        return true;
    case OP_BITCAST:
        *result = constant_wrap(e->type, e->type == TYPE_BOOL ? x & 1 : x);
        return true;
    case OP_WHERE:
        return evaluate(v, e->args[x ? 1 : 2], result);
    case OP_AND:
    case OP_OR:
        *result = x;
        return (x != 0) == (e->op == OP_OR) || evaluate(v, e->args[1], result);
    default:
        return (e->arg_count == 1 || evaluate(v, e->args[1], &y)) &&
               constant_apply(e->op, e->args[0]->type, x, y, result);
    }
}

static bool evaluate(evaluator *v, const expr *e, int64_t *result) {
    if (type_table[e->type].is_float) {
        return false;
    }
    switch (e->op) {
    case OP_CONST:
        *result = e->integer;
        return true;
    case OP_SIZE:
        return look_up(v->values->sizes, e->id, result);
    case OP_INDEX:
        return look_up(v->values->indices, e->id, result);
    case OP_LOAD:
        return e->arg_count == 0 && look_up(v->values->scalars, e->id, result);
    case OP_REDUCE:
        return false;
    default:
        break;
    }
    const memo_entry *known = memo_find(&v->known, e);
    if (known) {
        *result = known->number;
        return true;
    }
    bool ok = evaluate_operation(v, e, result);
    if (ok && e->weight > MEMO_WEIGHT) {
        memo_add(&v->known, (memo_entry){.key = e, .number = *result});
    }
    return ok;
}

bool expr_evaluate(const expr *e, const bindings *values, int64_t *result) {
    evaluator v = {.values = values};
    bool ok = evaluate(&v, e, result);
    memo_free(&v.known);
    return ok;
}
