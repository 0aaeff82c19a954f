/* Moves reductions into statements of their own. The inliner later puts back those that lose
 * nothing by it, so a formula is planned alike whether or not its author named its parts. */
#include "gen/plan/passes.h"
#include "gen/plan/transform.h"

typedef struct {
    draft *draft;
    int place;                 /* of `stage`; hoisted ones go before it */
    stage stage;               /* the one being searched, as it was */
    uint64_t keyed, scattered; /* levels, a bit each, that its scatters give keys to, and reduce */
} hoister;

/* A reduction that is leaving its nest. */
typedef struct {
    const expr *reduce;
    scope around;
    bool *kept; /* by level: whether the new statement has this loop */
    int rank;
    bool writes_more; /* it may now run in a call in which it did not before */
    bool reads_more;  /* and its reduction may have terms then */
    stage stage;
    const expr *extents[MAX_RANK], *subscripts[MAX_RANK];
} departure;

static void find_kept_loops(arena *a, departure *out) {
    scope around = out->around;
    out->kept = ARENA_NEW(a, bool, around.depth);
    for (int level = around.depth - 1; level >= 0; level--) {
        out->kept[level] = expr_uses(out->reduce, OP_INDEX, level);
        for (int inner = level + 1; inner < around.depth; inner++) {
            out->kept[level] |=
                out->kept[inner] && loop_uses(&around.loops[inner], OP_INDEX, level);
        }
        out->rank += out->kept[level];
    }
}

static bool may_be_empty(arena *a, const loop *l) {
    const expr *trips = expr_binary(a, OP_SUB, l->end, l->start);
    return trips->op != OP_CONST || trips->integer <= 0;
}

/* Whether the reduction reads nothing when `dropped` is empty. */
static bool is_empty_with(arena *a, const expr *reduce, const loop *dropped) {
    bool uniform = expr_is_uniform(expr_binary(a, OP_SUB, dropped->end, dropped->start));
    bool empty = false;
    for (int i = 0; i < reduce->loop_count; i++) {
        empty |= uniform && loop_same_range(dropped, &reduce->loops[i]);
    }
    return empty;
}

/* The kernel's requirements cover only the reads that happen, and none happens inside an empty
 * loop. So a read that leaves such a loop is checked, unless it is plainly in range. */
static const expr *guard_load(const expr *e, scope around, void *context) {
    const draft *d = context;
    if (e->op != OP_LOAD) {
        return e;
    }
    unsigned outside = e->outside;
    for (int i = 0; i < e->arg_count; i++) {
        const expr *subscript = e->args[i];
        if (subscript->op != OP_INDEX ||
            !loop_covers(&around.loops[subscript->id], d->arrays[e->id].extents[i])) {
            outside |= 1U << i;
        }
    }
    return expr_load(d->arena, e->type, e->id, e->args, e->arg_count, outside);
}

/* A statement's loop keeps its range, so that the two statements still line up. */
static void keep_statement_loop(const hoister *h, departure *out, int level, loop *l) {
    arena *a = h->draft->arena;
    const statement *s = &h->stage.statement;
    const expr **extent = &out->extents[l->index];
    for (int d = 0; d < s->loop_count; d++) {
        if (s->subscripts[d] == level) {
            *extent = h->draft->arrays[s->array].extents[d];
        }
    }
    if (out->writes_more && !loop_covers(l, *extent)) {
        l->start = expr_binary(a, OP_MAX, l->start, expr_i64(a, 0));
        l->end = expr_binary(a, OP_MIN, l->end, *extent);
    }
}

static bool is_never_negative(const draft *d, const expr *e) {
    bool known = e->op == OP_SIZE;
    for (int i = 0; !known && i < d->array_count; i++) {
        for (int j = 0; j < d->arrays[i].rank; j++) {
            known |= expr_equal(e, d->arrays[i].extents[j]);
        }
    }
    return known;
}

/* False if the range of a kept loop has no bound that holds for the whole call. */
static bool build_statement(const hoister *h, departure *out) {
    arena *a = h->draft->arena;
    statement *s = &out->stage.statement;
    const expr **with = ARENA_NEW(a, const expr *, out->around.depth);
    for (int level = 0; level < out->around.depth; level++) {
        if (!out->kept[level]) {
            continue;
        }
        int d = s->loop_count++;
        const loop *old = &out->around.loops[level];
        s->loops[d] = (loop){d, nest_move(a, old->start, with, level, d),
                             nest_move(a, old->end, with, level, d)};
        out->stage.names[d] = level < NAMED_LEVELS ? h->stage.names[level] : NULL;
        out->subscripts[d] = expr_index(a, level);
        with[level] = expr_index(a, d);
        if (level < h->stage.statement.loop_count) {
            keep_statement_loop(h, out, level, &s->loops[d]);
            continue;
        }
        if (!expr_is_uniform(old->start) || !expr_is_uniform(old->end)) {
            return false;
        }
        const expr *trips = expr_binary(a, OP_SUB, old->end, old->start);
        out->extents[d] = is_never_negative(h->draft, trips)
                              ? trips
                              : expr_binary(a, OP_MAX, trips, expr_i64(a, 0));
        s->loops[d] = (loop){d, expr_i64(a, 0), out->extents[d]};
        out->subscripts[d] = expr_binary(a, OP_SUB, out->subscripts[d], old->start);
        with[level] = expr_binary(a, OP_ADD, with[level], old->start);
    }
    for (int i = 0; out->around.depth + i < NAMED_LEVELS; i++) {
        const char *name = h->stage.names[out->around.depth + i];
        out->stage.names[out->rank + i] = name ? name : h->stage.names[out->rank + i];
    }
    s->value = nest_move(a, out->reduce, with, out->around.depth, out->rank);
    s->at = h->stage.statement.at;
    if (out->reads_more) {
        nest_rewrite_statement(a, s, guard_load, h->draft);
    }
    return true;
}

/* An earlier statement whose stored values are still those that `wanted` would compute. */
static const statement *find_equal(const hoister *h, const statement *wanted) {
    for (int i = h->place - 1; i >= 0; i--) {
        const statement *s = &h->draft->stages[i].statement;
        if (expr_equal(s->value, wanted->value) && s->direction == DIRECTION_NONE &&
            scope_equal(statement_scope(s), statement_scope(wanted)) &&
            !draft_overwrites(h->draft, i, h->place, s->value)) {
            return s;
        }
    }
    return NULL;
}

static const expr *load_result(arena *a, const statement *s, const departure *out) {
    const expr *subscripts[MAX_RANK];
    for (int d = 0; d < s->loop_count; d++) {
        subscripts[d] = out->subscripts[s->subscripts[d]];
    }
    return expr_load(a, s->value->type, s->array, subscripts, s->loop_count, 0);
}

static uint64_t level_bit(int level) {
    return (uint64_t)1 << (level % 64);
}

static const expr *note_scatter(const expr *e, scope around, void *context) {
    hoister *h = context;
    scatter found;
    if (scatter_find(h->draft->arena, e, around.loops, around.depth, &found)) {
        for (int i = 0; i < found.key_count; i++) {
            h->keyed |= level_bit(found.keys[i].index);
        }
        for (int i = 0; i < e->loop_count; i++) {
            h->scattered |= level_bit(around.depth + i);
        }
    }
    return e;
}

/* Whether it would be computed for each term of a scatter at every key, not just the term's own. */
static bool squares_scatter(const hoister *h, const departure *out) {
    uint64_t kept = 0;
    for (int level = 0; level < out->around.depth; level++) {
        kept |= out->kept[level] ? level_bit(level) : 0;
    }
    return (kept & h->keyed) && (kept & h->scattered);
}

static const expr *hoist_node(const expr *e, scope around, void *context) {
    hoister *h = context;
    draft *d = h->draft;
    const statement *host = &h->stage.statement;
    if (e->op != OP_REDUCE || around.depth < host->loop_count ||
        (h->stage.recurs && expr_uses(e, OP_LOAD, host->array))) {
        return e;
    }
    departure out = {.reduce = e, .around = around};
    find_kept_loops(d->arena, &out);
    for (int level = 0; level < around.depth; level++) {
        const loop *l = &around.loops[level];
        bool exposes = !out.kept[level] && may_be_empty(d->arena, l);
        out.writes_more |= exposes;
        out.reads_more |= exposes && !is_empty_with(d->arena, e, l);
    }
    bool outermost = around.depth == host->loop_count;
    bool wanted = outermost || out.rank < around.depth || e->reduction == REDUCE_CUMSUM ||
                  draft_is_contraction(d, e, around);
    wanted = expr_is_transform(e) ||
             scatter_find(d->arena, e, around.loops, around.depth, &(scatter){0}) ||
             (wanted && !squares_scatter(h, &out));
    if (!wanted || out.rank > MAX_RANK || !build_statement(h, &out)) {
        return e;
    }
    if (expr_is_transform(e)) {
        transform_write_both_parts(d->arena, &out.stage);
        out.extents[out.rank] = expr_i64(d->arena, 2);
        out.subscripts[out.rank] = expr_i64(d->arena, e->reduction == REDUCE_DFT_IMAG);
    }
    const statement *equal = find_equal(h, &out.stage.statement);
    if (equal) {
        return load_result(d->arena, equal, &out);
    }
    if (outermost && host->value->op == OP_REDUCE && !expr_is_transform(e) &&
        out.rank == around.depth && !expr_uses(e, OP_LOAD, host->array)) {
        return e; /* it has a statement of its own already */
    }
    const char *name = arena_format(d->arena, "%s%d", reduction_names[e->reduction],
                                    d->array_count - d->kernel->array_count + 1);
    draft_add_temporary(d, &out.stage.statement, name, out.extents);
    d->arrays[out.stage.statement.array].is_complex = expr_is_transform(e);
    draft_insert(d, h->place++, &out.stage);
    return load_result(d->arena, &out.stage.statement, &out);
}

void draft_hoist(draft *d) {
    for (hoister h = {.draft = d}; h.place < d->stage_count; h.place++) {
        h.stage = d->stages[h.place];
        h.keyed = h.scattered = 0;
        nest_rewrite(d->arena, h.stage.statement.value, stage_scope(d->arena, &h.stage),
                     note_scatter, &h);
        const expr *value = nest_rewrite(d->arena, h.stage.statement.value,
                                         stage_scope(d->arena, &h.stage), hoist_node, &h);
        d->stages[h.place].statement.value = value;
        stage_survey(d, &d->stages[h.place]);
    }
}
