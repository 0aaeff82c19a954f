/* Merges two neighbouring dimensions into one, so that work over [N, 3] is one long loop. Merging
 * them in one array pairs up the indices that stand there, which in turn calls for a merge wherever
 * those indices stand; it goes ahead only if all of that is possible. */
#include "gen/plan/passes.h"

#include <string.h>

enum { NONE = -1 };

typedef struct {
    arena *arena;
    const kernel *kernel;
    bool column_major; /* the first of the two dimensions is the faster one */
    int *dimension;    /* by array: the first of its two merged dimensions, or NONE */
    int *follower;     /* by index: the one that it is merged into, or NONE */
    int *leader;       /* the other way */
    const expr **ends; /* by index: the extent that its loop must cover */
    bool changed, failed;
} merger;

/* Products of sizes are not put in any order, so this compares their factors one by one. */
typedef struct {
    uint64_t constant;
    int count;
    const expr **factors;
} product;

static void add_factors(arena *a, product *p, const expr *e) {
    if (e->op == OP_MUL) {
        add_factors(a, p, e->args[0]);
        add_factors(a, p, e->args[1]);
    } else if (e->op == OP_CONST) {
        p->constant *= (uint64_t)e->integer;
    } else {
        ARENA_PUSH(a, p->factors, p->count, e);
    }
}

static bool is_product(arena *a, const expr *whole, const expr *x, const expr *y) {
    product left = {.constant = 1};
    product right = {.constant = 1};
    add_factors(a, &left, whole);
    add_factors(a, &right, x);
    add_factors(a, &right, y);
    int matched = 0;
    for (int i = 0; i < left.count; i++) {
        for (int j = 0; j < right.count; j++) {
            if (right.factors[j] && expr_equal(left.factors[i], right.factors[j])) {
                right.factors[j] = NULL;
                matched++;
                break;
            }
        }
    }
    return (left.constant == right.constant && matched == left.count && matched == right.count) ||
           expr_equal(whole, expr_binary(a, OP_MUL, x, y));
}

static bool is_dense(const merger *m, const array *x, int d) {
    int fast = m->column_major ? d : d + 1;
    int slow = m->column_major ? d + 1 : d;
    return x->data.kind != DATA_FILE &&
           is_product(m->arena, x->strides[slow], x->extents[fast], x->strides[fast]);
}

static void settle(merger *m, int *entry, int value) {
    m->failed |= *entry != NONE && *entry != value;
    m->changed |= *entry == NONE;
    *entry = value;
}

static void settle_end(merger *m, int index, const expr *extent) {
    m->failed |= m->ends[index] && !expr_equal(m->ends[index], extent);
    m->ends[index] = extent;
}

static bool is_merged(const merger *m, int index) {
    return m->follower[index] != NONE || m->leader[index] != NONE;
}

static void check_access(merger *m, const expr *load) {
    int number = load->id;
    const expr *const *subscripts = load->args;
    const array *x = &m->kernel->arrays[number];
    for (int d = 0; d + 1 < x->rank; d++) {
        if (subscripts[d]->op == OP_INDEX && m->follower[subscripts[d]->id] != NONE) {
            settle(m, &m->dimension[number], d);
        }
    }
    int first = m->dimension[number];
    for (int d = 0; d < x->rank; d++) {
        if (first == NONE || (d != first && d != first + 1)) {
            m->failed |= subscripts[d]->op == OP_INDEX && is_merged(m, subscripts[d]->id);
        } else if (subscripts[d]->op != OP_INDEX || (load->outside >> d & 1U)) {
            m->failed = true;
        }
    }
    if (first != NONE && !m->failed) {
        int i = subscripts[first]->id;
        int j = subscripts[first + 1]->id;
        settle(m, &m->follower[i], j);
        settle(m, &m->leader[j], i);
        settle_end(m, i, x->extents[first]);
        settle_end(m, j, x->extents[first + 1]);
        m->failed |= !is_dense(m, x, first) || m->leader[i] != NONE || m->follower[j] != NONE;
    }
}

static void check_operand(merger *m, const expr *e) {
    m->failed |= e->op == OP_INDEX && is_merged(m, e->id);
}

static void check_loops(merger *m, const loop *loops, int count) {
    for (int i = 0; i < count; i++) {
        int index = loops[i].index;
        check_operand(m, loops[i].start);
        check_operand(m, loops[i].end);
        bool has_partner = false;
        for (int j = 0; j < count; j++) {
            has_partner |=
                loops[j].index == m->follower[index] || loops[j].index == m->leader[index];
        }
        m->failed |=
            is_merged(m, index) && !(has_partner && loop_covers(&loops[i], m->ends[index]));
    }
}

static bool check_node(const expr *e, void *context) {
    merger *m = context;
    if (e->op == OP_LOAD) {
        check_access(m, e);
    } else {
        for (int i = 0; i < e->arg_count; i++) {
            check_operand(m, e->args[i]);
        }
    }
    check_loops(m, e->loops, e->loop_count);
    return !m->failed;
}

static void check_statement(merger *m, const statement *s) {
    for (int i = 0; i < s->loop_count; i++) {
        expr_walk(s->loops[i].start, check_node, m);
        expr_walk(s->loops[i].end, check_node, m);
    }
    check_access(m, statement_target(m->arena, m->kernel, s));
    check_loops(m, s->loops, s->loop_count);
    check_operand(m, s->value);
    expr_walk(s->value, check_node, m);
}

/* Drops each leader's loop, and lengthens its follower's. Gives the new count. */
static int merge_loops(const merger *m, loop *loops, int count) {
    int kept = 0;
    for (int i = 0; i < count; i++) {
        loop l = loops[i];
        if (m->leader[l.index] != NONE) {
            l.end = expr_binary(m->arena, OP_MUL, m->ends[m->leader[l.index]], l.end);
        }
        if (m->follower[l.index] == NONE) {
            loops[kept++] = l;
        }
    }
    return kept;
}

static void remove_item(void *items, int place, int count, size_t item_bytes) {
    char *item = (char *)items + (place * item_bytes);
    memmove(item, item + item_bytes, (count - place - 1) * item_bytes);
}

static const expr *merge_node(arena *a, const expr *e, void *context) {
    const merger *m = context;
    if (e->op == OP_REDUCE) {
        loop *loops = arena_copy(a, e->loops, sizeof(loop) * e->loop_count);
        return expr_reduce(a, e->reduction, loops, merge_loops(m, loops, e->loop_count),
                           e->args[0]);
    }
    if (e->op != OP_LOAD || m->dimension[e->id] == NONE) {
        return e;
    }
    int d = m->dimension[e->id];
    const expr **subscripts = arena_copy(a, e->args, sizeof(expr *) * e->arg_count);
    remove_item(subscripts, d, e->arg_count, sizeof(expr *));
    unsigned before = (1U << d) - 1;
    return expr_load(a, e->type, e->id, subscripts, e->arg_count - 1,
                     (e->outside & before) | (e->outside >> 1 & ~before));
}

static kernel *merge(merger *m) {
    kernel *k = kernel_rewrite(m->arena, m->kernel, merge_node, m);
    for (int i = 0; i < k->statement_count; i++) {
        statement *s = &k->statements[i];
        if (m->dimension[s->array] != NONE) {
            remove_item(s->subscripts, m->dimension[s->array], s->loop_count, sizeof(int));
        }
        s->loop_count = merge_loops(m, s->loops, s->loop_count);
    }
    for (int i = 0; i < k->array_count; i++) {
        array *x = &k->arrays[i];
        int d = m->dimension[i];
        if (d != NONE) {
            x->extents[d + 1] = expr_binary(m->arena, OP_MUL, x->extents[d], x->extents[d + 1]);
            remove_item(x->extents, d, x->rank, sizeof(expr *));
            remove_item(x->strides, m->column_major ? d + 1 : d, x->rank, sizeof(expr *));
            x->rank--;
        }
    }
    return k;
}

static int *unset_entries(arena *a, int count) {
    int *entries = ARENA_NEW(a, int, count);
    for (int i = 0; i < count; i++) {
        entries[i] = NONE;
    }
    return entries;
}

/* NULL if dimensions `d` and `d + 1` of that array cannot be merged. */
static kernel *try_merge(arena *a, const kernel *k, int number, int d, bool column_major) {
    merger m = {.arena = a, .kernel = k, .column_major = column_major};
    if (!is_dense(&m, &k->arrays[number], d)) {
        return NULL;
    }
    m.dimension = unset_entries(a, k->array_count);
    m.follower = unset_entries(a, k->index_count);
    m.leader = unset_entries(a, k->index_count);
    m.ends = ARENA_NEW(a, const expr *, k->index_count);
    settle(&m, &m.dimension[number], d);
    while (m.changed && !m.failed) {
        m.changed = false;
        for (int i = 0; i < k->statement_count && !m.failed; i++) {
            check_statement(&m, &k->statements[i]);
        }
    }
    return m.failed ? NULL : merge(&m);
}

kernel *group_flatten(arena *a, kernel *k) {
    for (int i = 0; i < k->statement_count; i++) {
        if (k->statements[i].direction != DIRECTION_NONE) {
            return k; /* it names a dimension */
        }
    }
    for (int i = 0; i < k->array_count; i++) {
        for (int d = k->arrays[i].rank - 2; d >= 0; d--) {
            kernel *merged = try_merge(a, k, i, d, false);
            merged = merged ? merged : try_merge(a, k, i, d, true);
            k = merged ? merged : k;
        }
    }
    return k;
}
