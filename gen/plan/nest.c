#include "gen/plan/nest.h"

#include "gen/kernel/memo.h"

#include <math.h>

enum { LEAST_RUN_TIME_EXTENT = 16 };

scope scope_enter(arena *a, scope around, const loop *loops, int count) {
    loop *all = ARENA_NEW(a, loop, around.depth + count);
    for (int i = 0; i < around.depth + count; i++) {
        all[i] = i < around.depth ? around.loops[i] : loops[i - around.depth];
    }
    return (scope){all, around.depth + count};
}

bool scope_equal(scope x, scope y) {
    bool equal = x.depth == y.depth;
    for (int i = 0; equal && i < x.depth; i++) {
        equal = loop_same_range(&x.loops[i], &y.loops[i]);
    }
    return equal;
}

scope statement_scope(const statement *s) {
    return (scope){s->loops, s->loop_count};
}

bool scope_is_sized(scope s) {
    bool sized = true;
    for (int i = 0; sized && i < s.depth; i++) {
        sized = is_size_expression(s.loops[i].start) && is_size_expression(s.loops[i].end);
    }
    return sized;
}

double scope_trips(arena *a, scope s, const shape *typical) {
    int64_t *middles = ARENA_NEW(a, int64_t, s.depth);
    double trips = 1;
    for (int i = 0; i < s.depth; i++) {
        const loop *l = &s.loops[i];
        bool fixed = expr_binary(a, OP_SUB, l->end, l->start)->op == OP_CONST;
        trips *= fmax((double)loop_typical_extent(l, typical, NULL, middles),
                      fixed ? 1 : LEAST_RUN_TIME_EXTENT);
    }
    return trips;
}

double scope_trips_at(arena *a, scope s, int level, const shape *typical) {
    return scope_trips(a, (scope){s.loops, level + 1}, typical) /
           scope_trips(a, (scope){s.loops, level}, typical);
}

bool loop_same_range(const loop *x, const loop *y) {
    return expr_equal(x->start, y->start) && expr_equal(x->end, y->end);
}

bool loop_covers(const loop *l, const expr *extent) {
    bool floored = extent->op == OP_MAX && expr_is_integer(extent->args[1], 0);
    return expr_is_integer(l->start, 0) &&
           (expr_equal(l->end, extent) || (floored && expr_equal(l->end, extent->args[0])));
}

static bool is_indirection(const expr *e) {
    return e->op == OP_REDUCE || (e->op == OP_LOAD && e->arg_count > 0);
}

bool expr_is_indirect(const expr *e) {
    return expr_contains(e, is_indirection);
}

bool expr_keeps_index(const expr *e) {
    return e->op == OP_REDUCE && (e->reduction == REDUCE_CUMSUM || expr_is_transform(e));
}

bool expr_is_uniform(const expr *e) {
    return !expr_uses(e, OP_INDEX, -1) && !expr_is_indirect(e);
}

typedef struct {
    arena *arena;
    scope around;
    nest_change change;
    void *context;
    memo done;
} rewriter;

/* Gives the scope inside the loops, which are its last `count`. */
static scope rewrite_loops(const rewriter *r, const loop *loops, int count) {
    scope inside = r->around;
    for (int i = 0; i < count; i++) {
        loop l = loops[i];
        l.start = nest_rewrite(r->arena, l.start, inside, r->change, r->context);
        l.end = nest_rewrite(r->arena, l.end, inside, r->change, r->context);
        inside = scope_enter(r->arena, inside, &l, 1);
    }
    return inside;
}

static const expr *rewrite(rewriter *r, const expr *e);

static const expr *rewrite_parts(rewriter *r, const expr *e) {
    if (e->op == OP_REDUCE) {
        scope inside = rewrite_loops(r, e->loops, e->loop_count);
        const expr *body = nest_rewrite(r->arena, e->args[0], inside, r->change, r->context);
        return expr_rebuild(r->arena, e, &body, inside.loops + r->around.depth);
    }
    const expr *args[MAX_RANK];
    bool changed = false;
    for (int i = 0; i < e->arg_count; i++) {
        args[i] = rewrite(r, e->args[i]);
        changed |= args[i] != e->args[i];
    }
    return changed ? expr_rebuild(r->arena, e, args, NULL) : e;
}

static const expr *rewrite(rewriter *r, const expr *e) {
    const memo_entry *known = memo_find(&r->done, e);
    if (known) {
        return known->node;
    }
    const expr *result = rewrite_parts(r, e);
    if (!expr_folded_to_part(e, result)) {
        result = r->change(result, r->around, r->context);
    }
    memo_add(&r->done, (memo_entry){.key = e, .node = result});
    return result;
}

const expr *nest_rewrite(arena *a, const expr *e, scope around, nest_change change, void *context) {
    rewriter r = {a, around, change, context, {.by_structure = true}};
    const expr *result = rewrite(&r, e);
    memo_free(&r.done);
    return result;
}

void nest_rewrite_statement(arena *a, statement *s, nest_change change, void *context) {
    rewriter r = {.arena = a, .change = change, .context = context};
    scope inside = rewrite_loops(&r, s->loops, s->loop_count);
    s->value = nest_rewrite(a, s->value, inside, change, context);
    for (int i = 0; i < inside.depth; i++) {
        s->loops[i] = inside.loops[i];
    }
}

const expr *reduction_renumber(arena *a, const expr *e, const int *indices) {
    loop *loops = arena_copy(a, e->loops, sizeof(loop) * e->loop_count);
    for (int i = 0; i < e->loop_count; i++) {
        loops[i].index = indices[i];
    }
    return expr_rebuild(a, e, e->args, loops);
}

typedef struct {
    const expr *const *with;
    int from, to;
} move;

static const expr *move_node(arena *a, const expr *e, void *context) {
    const move *m = context;
    if (e->op == OP_INDEX) {
        return e->id < m->from ? m->with[e->id] : expr_index(a, e->id - m->from + m->to);
    }
    if (e->op != OP_REDUCE) {
        return e;
    }
    int *levels = ARENA_NEW(a, int, e->loop_count);
    for (int i = 0; i < e->loop_count; i++) {
        levels[i] = e->loops[i].index - m->from + m->to;
    }
    return reduction_renumber(a, e, levels);
}

const expr *nest_move(arena *a, const expr *e, const expr *const *with, int from, int to) {
    move m = {with, from, to};
    return expr_rewrite(a, e, move_node, &m);
}

const expr **nest_indices(arena *a, int depth) {
    const expr **indices = ARENA_NEW(a, const expr *, depth);
    for (int level = 0; level < depth; level++) {
        indices[level] = expr_index(a, level);
    }
    return indices;
}
