/* Questions about one statement. */
#include "gen/kernel/kernel.h"

int statement_dimension(const statement *s, int index) {
    for (int d = 0; d < s->loop_count; d++) {
        if (s->subscripts[d] == index) {
            return d;
        }
    }
    return -1;
}

const loop *statement_loop(const statement *s, int dimension) {
    const loop *l = s->loops;
    while (l->index != s->subscripts[dimension]) {
        l++;
    }
    return l;
}

const expr *statement_target(arena *a, const kernel *k, const statement *s) {
    const expr **subscripts = ARENA_NEW(a, const expr *, s->loop_count);
    for (int d = 0; d < s->loop_count; d++) {
        subscripts[d] = expr_index(a, s->subscripts[d]);
    }
    return expr_load(a, k->arrays[s->array].type, s->array, subscripts, s->loop_count, 0);
}

bool statement_fills_array(const kernel *k, const statement *s) {
    for (int d = 0; d < s->loop_count; d++) {
        const loop *l = statement_loop(s, d);
        if (!expr_is_integer(l->start, 0) || !expr_equal(l->end, k->arrays[s->array].extents[d])) {
            return false;
        }
    }
    return true;
}

void statement_walk(const statement *s, bool (*visit)(const expr *e, void *context),
                    void *context) {
    for (int i = 0; i < s->loop_count; i++) {
        expr_walk(s->loops[i].start, visit, context);
        expr_walk(s->loops[i].end, visit, context);
    }
    expr_walk(s->value, visit, context);
}

bool statement_uses(const statement *s, op leaf, int id) {
    return loops_use(s->loops, s->loop_count, leaf, id) || expr_uses(s->value, leaf, id);
}
