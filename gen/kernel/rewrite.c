/* Passes over expression graphs: walking, rewriting and splitting by an index. */
#include "gen/kernel/memo.h"
#include "gen/kernel/node.h"

typedef struct {
    bool (*visit)(const expr *e, void *context);
    void *context;
    memo seen;
} walker;

static void walk(walker *w, const expr *e) {
    if (e->weight > MEMO_WEIGHT) {
        if (memo_find(&w->seen, e)) {
            return;
        }
        memo_add(&w->seen, (memo_entry){.key = e});
    }
    if (w->visit(e, w->context)) {
        for (int i = 0; i < node_child_count(e); i++) {
            walk(w, node_child(e, i));
        }
    }
}

void expr_walk(const expr *e, bool (*visit)(const expr *e, void *context), void *context) {
    walker w = {.visit = visit, .context = context};
    walk(&w, e);
    memo_free(&w.seen);
}

typedef struct {
    op leaf;
    int id;
    bool found;
} search;

static bool look_for_leaf(const expr *e, void *context) {
    search *s = context;
    s->found |= e->op == s->leaf && (s->id < 0 || e->id == s->id);
    return !s->found;
}

bool expr_uses(const expr *e, op leaf, int id) {
    search s = {leaf, id, false};
    expr_walk(e, look_for_leaf, &s);
    return s.found;
}

bool loop_uses(const loop *l, op leaf, int id) {
    return expr_uses(l->start, leaf, id) || expr_uses(l->end, leaf, id);
}

bool loops_use(const loop *loops, int count, op leaf, int id) {
    for (int i = 0; i < count; i++) {
        if (loop_uses(&loops[i], leaf, id)) {
            return true;
        }
    }
    return false;
}

typedef struct {
    bool (*test)(const expr *e);
    bool found;
} trial;

static bool try_node(const expr *e, void *context) {
    trial *t = context;
    t->found = t->found || t->test(e);
    return !t->found;
}

bool expr_contains(const expr *e, bool (*test)(const expr *e)) {
    trial t = {test, false};
    expr_walk(e, try_node, &t);
    return t.found;
}

typedef struct {
    arena *arena;
    const expr *(*change)(arena *a, const expr *e, void *context);
    void *context;
    memo done;
} rewriter;

static const expr *rewrite(rewriter *r, const expr *e);

static const expr *over_rewritten_children(rewriter *r, const expr *e) {
    const expr **args = NULL;
    loop *loops = NULL;
    bool changed = false;
    for (int i = 0; i < node_child_count(e); i++) {
        changed |= rewrite(r, node_child(e, i)) != node_child(e, i);
    }
    if (!changed) {
        return e;
    }
    if (e->loop_count) {
        loops = ARENA_NEW(r->arena, loop, e->loop_count);
    }
    for (int i = 0; i < e->loop_count; i++) {
        const loop *l = &e->loops[i];
        loops[i] = (loop){l->index, rewrite(r, l->start), rewrite(r, l->end)};
    }
    args = ARENA_NEW(r->arena, const expr *, e->arg_count);
    for (int i = 0; i < e->arg_count; i++) {
        args[i] = rewrite(r, e->args[i]);
    }
    return expr_rebuild(r->arena, e, args, loops);
}

bool expr_folded_to_part(const expr *model, const expr *rebuilt) {
    op o = rebuilt->op;
    return o != model->op && (o == OP_SIZE || o == OP_INDEX || o == OP_LOAD || o == OP_REDUCE);
}

static const expr *rewrite(rewriter *r, const expr *e) {
    const memo_entry *known = memo_find(&r->done, e);
    if (known) {
        return known->node;
    }
    const expr *result = over_rewritten_children(r, e);
    if (!expr_folded_to_part(e, result)) {
        result = r->change(r->arena, result, r->context);
    }
    memo_add(&r->done, (memo_entry){.key = e, .node = result});
    return result;
}

const expr *expr_rewrite(arena *a, const expr *e,
                         const expr *(*change)(arena *a, const expr *e, void *context),
                         void *context) {
    rewriter r = {.arena = a, .change = change, .context = context};
    const expr *result = rewrite(&r, e);
    memo_free(&r.done);
    return result;
}

typedef struct {
    const expr *const *with;
    int count;
} substitution;

static const expr *substitute_index(arena *a, const expr *e, void *context) {
    (void)a;
    const substitution *s = context;
    return e->op == OP_INDEX && e->id < s->count && s->with[e->id] ? s->with[e->id] : e;
}

const expr *expr_substitute(arena *a, const expr *e, const expr *const *with, int count) {
    substitution s = {with, count};
    return expr_rewrite(a, e, substitute_index, &s);
}

typedef struct {
    arena *arena;
    int index;
    memo steps;
} splitter;

static const expr *step_of(splitter *s, const expr *e);

static const expr *step_of_operation(splitter *s, const expr *e) {
    if (e->op == OP_NEG) {
        const expr *step = step_of(s, e->args[0]);
        return step ? expr_unary(s->arena, OP_NEG, step) : NULL;
    }
    if (e->op == OP_ADD || e->op == OP_SUB) {
        const expr *left = step_of(s, e->args[0]);
        const expr *right = step_of(s, e->args[1]);
        return left && right ? expr_binary(s->arena, e->op, left, right) : NULL;
    }
    for (int side = 0; e->op == OP_MUL && side < 2; side++) {
        if (!expr_uses(e->args[side], OP_INDEX, s->index)) {
            const expr *step = step_of(s, e->args[1 - side]);
            return step ? expr_binary(s->arena, OP_MUL, step, e->args[side]) : NULL;
        }
    }
    return NULL;
}

/* What `e` grows by when the index grows by 1, or NULL if that depends on the index. */
static const expr *step_of(splitter *s, const expr *e) {
    const memo_entry *known = memo_find(&s->steps, e);
    if (known) {
        return known->node;
    }
    bool varies = expr_uses(e, OP_INDEX, s->index);
    const expr *step =
        !varies || e->op == OP_INDEX ? expr_i64(s->arena, varies) : step_of_operation(s, e);
    memo_add(&s->steps, (memo_entry){.key = e, .node = step});
    return step;
}

bool expr_linear(arena *a, const expr *e, int index, const expr **step, const expr **rest) {
    splitter s = {.arena = a, .index = index};
    const expr *found = step_of(&s, e);
    memo_free(&s.steps);
    if (!found) {
        return false;
    }
    const expr **with = ARENA_NEW(a, const expr *, index + 1);
    with[index] = expr_i64(a, 0);
    *step = found;
    *rest = expr_substitute(a, e, with, index + 1);
    return true;
}
