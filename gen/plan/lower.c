/* From a checked kernel to a draft whose reductions are all ones that templates know. */
#include "gen/plan/passes.h"

typedef struct {
    const draft *draft;
    stage *stage;
} lowering;

static int level_of(scope around, int index) {
    int level = around.depth - 1;
    while (level > 0 && around.loops[level].index != index) {
        level--;
    }
    return level;
}

static void name_level(const lowering *l, int level, int index) {
    if (level < NAMED_LEVELS && !l->stage->names[level]) {
        l->stage->names[level] = l->draft->kernel->index_names[index];
    }
}

static const expr *number_by_level(const expr *e, scope around, void *context) {
    const lowering *l = context;
    arena *a = l->draft->arena;
    if (e->op == OP_INDEX) {
        return expr_index(a, level_of(around, e->id));
    }
    if (e->op != OP_REDUCE) {
        return e;
    }
    int *levels = ARENA_NEW(a, int, e->loop_count);
    for (int i = 0; i < e->loop_count; i++) {
        levels[i] = around.depth + i;
        name_level(l, levels[i], e->loops[i].index);
    }
    return reduction_renumber(a, e, levels);
}

/* Two passes, since a difference of sums of squares cancels when the mean is large. */
static const expr *lower_variance(const expr *e, scope around, void *context) {
    arena *a = context;
    if (e->op != OP_REDUCE || e->reduction != REDUCE_VAR) {
        return e;
    }
    const expr *mean = expr_reduce(a, REDUCE_MEAN, e->loops, e->loop_count, e->args[0]);
    mean = nest_move(a, mean, nest_indices(a, around.depth), around.depth,
                     around.depth + e->loop_count);
    const expr *deviation = expr_binary(a, OP_SUB, e->args[0], mean);
    return expr_reduce(a, REDUCE_MEAN, e->loops, e->loop_count,
                       expr_binary(a, OP_MUL, deviation, deviation));
}

static const expr *count_terms(arena *a, const expr *e) {
    const expr *count = expr_i64(a, 1);
    for (int i = 0; i < e->loop_count; i++) {
        const loop *l = &e->loops[i];
        for (int before = 0; before < i; before++) {
            if (loop_uses(l, OP_INDEX, e->loops[before].index)) {
                return expr_reduce(a, REDUCE_SUM, e->loops, e->loop_count, expr_i64(a, 1));
            }
        }
        const expr *trips = expr_binary(a, OP_SUB, l->end, l->start);
        trips = trips->op == OP_SIZE ? trips : expr_binary(a, OP_MAX, trips, expr_i64(a, 0));
        count = expr_binary(a, OP_MUL, count, trips);
    }
    return count;
}

/* A cumsum whose reduced index stops right after the kept one, or else a plain sum. */
static const expr *lower_scan(arena *a, const expr *e, scope around, bool whole_value) {
    loop l = e->loops[0];
    for (int kept = 0; whole_value && kept < around.depth; kept++) {
        const expr *after = expr_binary(a, OP_ADD, expr_index(a, kept), expr_i64(a, 1));
        const expr *shift = expr_binary(a, OP_SUB, l.end, after);
        if (expr_is_uniform(shift) && !expr_uses(l.start, OP_INDEX, kept)) {
            const expr **with = ARENA_NEW(a, const expr *, l.index + 1);
            with[l.index] = expr_binary(a, OP_ADD, expr_index(a, l.index), shift);
            loop shifted = {l.index, expr_binary(a, OP_SUB, l.start, shift), after};
            return expr_reduce(a, REDUCE_CUMSUM, &shifted, 1,
                               expr_substitute(a, e->args[0], with, l.index + 1));
        }
    }
    return expr_reduce(a, REDUCE_SUM, e->loops, e->loop_count, e->args[0]);
}

static const expr *lower_reduction(const expr *e, scope around, void *context) {
    const lowering *l = context;
    arena *a = l->draft->arena;
    const statement *s = &l->stage->statement;
    if (e->op == OP_REDUCE && e->reduction == REDUCE_CUMSUM) {
        bool is_whole = s->value->op == OP_REDUCE && around.depth == s->loop_count;
        return lower_scan(a, e, around, is_whole && s->direction == DIRECTION_NONE);
    }
    if (e->op != OP_REDUCE || e->reduction != REDUCE_MEAN) {
        return e;
    }
    const expr *sum = expr_reduce(a, REDUCE_SUM, e->loops, e->loop_count, e->args[0]);
    return expr_binary(a, OP_DIV, sum, expr_convert(a, OP_CAST, e->type, count_terms(a, e)));
}

/* A window of one length that moves with an index, as in `for j in i..i + 8`, starts at 0. */
static const expr *pin_window(const expr *e, scope around, void *context) {
    arena *a = context;
    if (e->op != OP_REDUCE || e->reduction == REDUCE_ARGMIN || e->reduction == REDUCE_ARGMAX ||
        expr_keeps_index(e)) {
        return e;
    }
    int depth = around.depth + e->loop_count;
    const expr **with = ARENA_NEW(a, const expr *, depth);
    loop *loops = arena_copy(a, e->loops, sizeof(loop) * e->loop_count);
    bool changed = false;
    for (loop *l = loops; l < loops + e->loop_count; l++) {
        l->start = expr_substitute(a, l->start, with, depth);
        l->end = expr_substitute(a, l->end, with, depth);
        const expr *length = expr_binary(a, OP_SUB, l->end, l->start);
        if (expr_uses(l->start, OP_INDEX, -1) && !expr_is_indirect(l->start) &&
            expr_is_uniform(length)) {
            with[l->index] = expr_binary(a, OP_ADD, expr_index(a, l->index), l->start);
            *l = (loop){l->index, expr_i64(a, 0), length};
            changed = true;
        }
    }
    return changed ? expr_reduce(a, e->reduction, loops, e->loop_count,
                                 expr_substitute(a, e->args[0], with, depth))
                   : e;
}

/* A temporary over such windows fuses only with readers that have the very same ranges. */
static bool has_moving_statement(const kernel *k) {
    bool found = false;
    for (const statement *s = k->statements; s < k->statements + k->statement_count; s++) {
        for (int i = 0; i < s->loop_count; i++) {
            found |= expr_uses(s->loops[i].start, OP_INDEX, -1);
        }
    }
    return found;
}

static void add_stage(draft *d, const statement *given, bool pins) {
    stage s = {.statement = *given};
    lowering l = {d, &s};
    nest_rewrite_statement(d->arena, &s.statement, number_by_level, &l);
    for (int i = 0; i < given->loop_count; i++) {
        name_level(&l, i, given->loops[i].index);
        s.statement.loops[i].index = i;
        s.statement.subscripts[i] = level_of(statement_scope(given), given->subscripts[i]);
    }
    if (pins && given->direction == DIRECTION_NONE) {
        nest_rewrite_statement(d->arena, &s.statement, pin_window, d->arena);
    }
    nest_rewrite_statement(d->arena, &s.statement, lower_variance, d->arena);
    draft_insert(d, d->stage_count, &s);
}

static void drop_dead_stages(draft *d) {
    bool *read = ARENA_NEW(d->arena, bool, d->array_count);
    for (int i = d->stage_count - 1; i >= 0; i--) {
        const stage *s = &d->stages[i];
        if (draft_is_temporary(d, s->statement.array) && !read[s->statement.array]) {
            draft_remove(d, i);
            continue;
        }
        for (int j = 0; j < s->site_count; j++) {
            read[s->sites[j].load->id] = true;
        }
    }
}

draft draft_lower(arena *a, const kernel *k, const shape *typical) {
    draft d = {.arena = a, .kernel = k, .typical = typical};
    for (int i = 0; i < k->array_count; i++) {
        ARENA_PUSH(a, d.arrays, d.array_count, k->arrays[i]);
    }
    bool pins = !has_moving_statement(k);
    for (int i = 0; i < k->statement_count; i++) {
        add_stage(&d, &k->statements[i], pins);
    }
    drop_dead_stages(&d);
    draft_hoist(&d); /* first, so that a `var` shares the whole of a `mean` */
    for (int i = 0; i < d.stage_count; i++) {
        lowering l = {&d, &d.stages[i]};
        nest_rewrite_statement(a, &l.stage->statement, lower_reduction, &l);
        stage_survey(&d, l.stage);
    }
    return d;
}
