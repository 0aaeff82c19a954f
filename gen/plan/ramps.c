/* Subscripts that follow smoothly from an index, as those of a resize do, lie close together. A
 * group that reads them must not be timed on scattered ones. */
#include "gen/plan/passes.h"

typedef struct {
    const bool *is_ramp; /* by array */
    bool holds;
} ramp_test;

static bool keeps_ramp(const expr *e, void *context) {
    static const op smooth[] = {OP_CONST, OP_SIZE,     OP_INDEX, OP_ADD,  OP_SUB,   OP_MUL, OP_DIV,
                                OP_CAST,  OP_FLOORDIV, OP_FLOOR, OP_CEIL, OP_ROUND, OP_MIN, OP_MAX};
    ramp_test *t = context;
    bool known = e->op == OP_LOAD && (e->arg_count == 0 || t->is_ramp[e->id]);
    for (int i = 0; i < COUNT_OF(smooth); i++) {
        known |= e->op == smooth[i];
    }
    t->holds &= known;
    return t->holds;
}

void draft_mark_ramps(draft *d) {
    bool *is_ramp = ARENA_NEW(d->arena, bool, d->array_count);
    for (int i = 0; i < d->stage_count; i++) {
        const statement *s = &d->stages[i].statement;
        array *x = &d->arrays[s->array];
        ramp_test t = {is_ramp, x->role == ROLE_TEMPORARY && x->rank == 1};
        expr_walk(s->value, keeps_ramp, &t);
        is_ramp[s->array] = t.holds;
        if (t.holds && (x->type == TYPE_I32 || x->type == TYPE_I64)) {
            x->data.kind = DATA_RISING;
        }
    }
}
