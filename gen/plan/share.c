/* Finds the `e` that nobody named in `y[i, j] = exp(x[i, j]) / sum(exp(x[i, k]) for k)`, so that
 * keeping it is a choice. */
#include "gen/plan/passes.h"

enum { COSTLY_TERM = 10 };

typedef struct {
    const expr *from, *to;
    bool found;
} replacement;

static const expr *replace(arena *a, const expr *e, void *context) {
    (void)a;
    replacement *r = context;
    bool equal = expr_equal(e, r->from);
    r->found |= equal;
    return equal ? r->to : e;
}

/* For each level of `inside`, the reader's index over the same range: its subscripts in `load` for
 * the reducing statement's own levels, and its other indices in order. NULL if they differ. */
static const expr **match_levels(arena *a, const statement *reducing, scope inside,
                                 const statement *reader, const expr *load) {
    const expr **with = ARENA_NEW(a, const expr *, inside.depth);
    bool taken[MAX_RANK] = {false};
    for (int d = 0; d < load->arg_count; d++) {
        const expr *subscript = load->args[d];
        if (subscript->op != OP_INDEX || subscript->id >= inside.depth || taken[subscript->id]) {
            return NULL;
        }
        taken[subscript->id] = true;
        with[reducing->subscripts[d]] = subscript;
    }
    for (int level = 0, next = reducing->loop_count; level < inside.depth; level++) {
        if (!taken[level]) {
            with[next++] = expr_index(a, level);
        }
    }
    for (int level = 0; level < inside.depth; level++) {
        const loop *l = &inside.loops[level];
        if (!expr_is_integer(l->start, 0) || !expr_is_uniform(l->end) ||
            !loop_same_range(l, &reader->loops[with[level]->id])) {
            return NULL;
        }
    }
    return with;
}

static bool writes_whole_array(const draft *d, const statement *s) {
    bool whole = true;
    for (int i = 0; i < s->loop_count; i++) {
        whole &= loop_covers(&s->loops[s->subscripts[i]], d->arrays[s->array].extents[i]);
    }
    return whole;
}

/* The temporary takes the reader's loops and layout. */
static bool share_with(draft *d, int place, int reader_place, const expr *load) {
    arena *a = d->arena;
    statement *reducing = &d->stages[place].statement;
    stage *reader = &d->stages[reader_place];
    const expr *reduce = reducing->value;
    scope inside =
        scope_enter(a, stage_scope(a, &d->stages[place]), reduce->loops, reduce->loop_count);
    if (inside.depth != reader->statement.loop_count || reader->reduction_count > 0 ||
        reader->recurs || !writes_whole_array(d, &reader->statement) ||
        draft_cost(d, reduce->args[0], inside) < COSTLY_TERM ||
        draft_overwrites(d, place, reader_place, reduce)) {
        return false;
    }
    const expr **with = match_levels(a, reducing, inside, &reader->statement, load);
    if (!with) {
        return false;
    }
    stage term = *reader;
    term.statement.value = nest_move(a, reduce->args[0], with, inside.depth, inside.depth);
    value_type type = term.statement.value->type;
    replacement r = {
        term.statement.value,
        expr_load(a, type, d->array_count, nest_indices(a, inside.depth), inside.depth, 0), false};
    reader->statement.value = expr_rewrite(a, reader->statement.value, replace, &r);
    if (!r.found) {
        return false;
    }
    const expr *extents[MAX_RANK];
    const expr *subscripts[MAX_RANK];
    for (int level = 0; level < inside.depth; level++) {
        extents[reader->statement.subscripts[level]] =
            d->arrays[reader->statement.array].extents[level];
        subscripts[with[level]->id] = expr_index(a, level);
    }
    const expr *body = expr_load(a, type, d->array_count, subscripts, inside.depth, 0);
    reducing->value = expr_rebuild(a, reduce, &body, reduce->loops);
    const char *name = arena_format(a, "%s_term", d->arrays[reducing->array].name);
    draft_add_temporary(d, &term.statement, name, extents);
    stage_survey(d, &d->stages[place]);
    stage_survey(d, reader);
    draft_insert(d, place, &term);
    return true;
}

static bool share_term(draft *d, int place) {
    int array = d->stages[place].statement.array;
    for (int later = place + 1; later < d->stage_count; later++) {
        for (int i = 0; i < d->stages[later].site_count; i++) {
            const expr *load = d->stages[later].sites[i].load;
            if (load->id == array && share_with(d, place, later, load)) {
                return true;
            }
        }
    }
    return false;
}

void draft_share_terms(draft *d) {
    for (int place = 0; place < d->stage_count; place++) {
        const stage *s = &d->stages[place];
        if (s->statement.value->op == OP_REDUCE && !s->scans && !s->recurs && !s->scatters &&
            !s->contracts && share_term(d, place)) {
            place++;
        }
    }
}
