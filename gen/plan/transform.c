#include "gen/plan/transform.h"

void transform_write_both_parts(arena *a, stage *s) {
    statement *written = &s->statement;
    const int level = written->loop_count++;
    const expr *e = nest_move(a, written->value, nest_indices(a, level), level, level + 1);
    written->loops[level] = (loop){level, expr_i64(a, 0), expr_i64(a, 2)};
    written->value =
        expr_where(a, expr_binary(a, OP_EQ, expr_index(a, level), expr_i64(a, 0)),
                   expr_reduce(a, REDUCE_DFT_REAL, e->loops, e->loop_count, e->args[0]),
                   expr_reduce(a, REDUCE_DFT_IMAG, e->loops, e->loop_count, e->args[0]));
    for (int named = NAMED_LEVELS - 1; named > level; named--) {
        s->names[named] = s->names[named - 1];
    }
    s->names[level] = "part";
}

bool transforms_match(const expr *x, const expr *y) {
    return expr_is_transform(x) && expr_is_transform(y) && expr_equal(x->args[0], y->args[0]) &&
           scope_equal((scope){x->loops, x->loop_count}, (scope){y->loops, y->loop_count});
}

static int part_level(const draft *d, const statement *s) {
    return d->arrays[s->array].is_complex ? s->subscripts[s->loop_count - 1] : -1;
}

bool transform_suits(const draft *d, const stage *reader, const site *at, const site *first) {
    const statement *s = &reader->statement;
    const expr *load = at->load;
    unsigned levels = 0;
    for (int i = 0; i < load->arg_count - d->arrays[load->id].is_complex; i++) {
        const expr *subscript = load->args[i];
        if (at->around.depth != s->loop_count || subscript->op != OP_INDEX ||
            (levels >> subscript->id & 1U) || !expr_equal(subscript, first->load->args[i])) {
            return false;
        }
        levels |= 1U << subscript->id;
    }
    for (int level = 0; level < s->loop_count; level++) {
        if ((levels >> level & 1U) == (level == part_level(d, s))) {
            return false;
        }
    }
    return scope_is_sized(statement_scope(s));
}

double points_served(const draft *d, const stage *reader, const site *at) {
    const statement *s = &reader->statement;
    const bool is_term = reader->transform && at->around.depth > s->loop_count;
    double points =
        is_term ? scope_trips_at(d->arena, at->around, s->loop_count + TRANSFORM_PART, d->typical)
                : 1;
    for (int level = 0; level < s->loop_count && level < at->around.depth; level++) {
        const bool is_frequency =
            is_term && loop_uses(&reader->transform->loops[TRANSFORM_FREQUENCY], OP_INDEX, level);
        if (is_frequency || (level == part_level(d, s) && !expr_uses(at->load, OP_INDEX, level))) {
            points *= scope_trips_at(d->arena, at->around, level, d->typical);
        }
    }
    return points;
}
