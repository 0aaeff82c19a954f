#include "tuner/reference/graph.h"

#include "gen/kernel/scatter.h"

enum { BUCKETS = 128 };

typedef struct {
    arena *arena;
    const kernel *kernel;
    graph *graph;
    int statement;
    const node *buckets[BUCKETS];
} builder;

int kernel_writer(const kernel *k, int array_number, int before) {
    int writer = before - 1;
    while (writer >= 0 && k->statements[writer].array != array_number) {
        writer--;
    }
    return writer;
}

bool node_uses(const node *n, int index) {
    for (int i = 0; i < n->free_count; i++) {
        if (n->free[i] == index) {
            return true;
        }
    }
    return false;
}

/* The first `bound` loops of `n` are around `part`. */
static void inherit_indices(arena *a, node *n, const node *part, int bound) {
    for (int i = 0; i < part->free_count; i++) {
        bool known = node_uses(n, part->free[i]);
        for (int l = 0; l < bound; l++) {
            known |= n->loops[l].index == part->free[i];
        }
        if (!known) {
            ARENA_PUSH(a, n->free, n->free_count, part->free[i]);
        }
    }
}

static operation operation_of(const kernel *k, const node *n) {
    static const int factor_bits[] = {[MULTIPLY_TF32] = 11, [MULTIPLY_BF16] = 8};
    const expr *e = n->e;
    return (operation){.op = e->op,
                       .type = e->type,
                       .operand_type = e->arg_count ? e->args[e->arg_count - 1]->type : e->type,
                       .is_square = e->op == OP_MUL && n->args[0] == n->args[1],
                       .factor_bits = factor_bits[k->numerics.multiply]};
}

static const node *intern(builder *b, const expr *e);

static node_loop intern_loop(builder *b, const loop *l) {
    const node *start = intern(b, l->start);
    return (node_loop){l->index, start, intern(b, l->end)};
}

/* Elements are asked for one by one, so the ranges of the free indices do not matter. */
static void find_keys(builder *b, node *n) {
    const expr *zero = expr_i64(b->arena, 0);
    loop *around = ARENA_NEW(b->arena, loop, n->free_count);
    for (int i = 0; i < n->free_count; i++) {
        around[i] = (loop){n->free[i], zero, zero};
    }
    scatter found = {0};
    scatter_find(b->arena, n->e, around, n->free_count, &found);
    for (const scatter_key *key = found.keys; key < found.keys + found.key_count; key++) {
        ARENA_PUSH(b->arena, n->keys, n->key_count, (node_key){key->index, intern(b, key->value)});
    }
}

static const node *intern(builder *b, const expr *e) {
    const node **bucket = &b->buckets[e->hash % BUCKETS];
    for (const node *known = *bucket; known; known = known->next) {
        if (known->e->hash == e->hash && expr_equal(known->e, e)) {
            return known;
        }
    }
    node *n = ARENA_NEW(b->arena, node, 1);
    n->e = e;
    n->args = ARENA_NEW(b->arena, const node *, e->arg_count);
    n->loops = ARENA_NEW(b->arena, node_loop, e->loop_count);
    for (int l = 0; l < e->loop_count; l++) {
        n->loops[l] = intern_loop(b, &e->loops[l]);
        inherit_indices(b->arena, n, n->loops[l].start, l);
        inherit_indices(b->arena, n, n->loops[l].end, l);
    }
    for (int i = 0; i < e->arg_count; i++) {
        n->args[i] = intern(b, e->args[i]);
        inherit_indices(b->arena, n, n->args[i], e->loop_count);
    }
    if (e->op == OP_INDEX) {
        ARENA_PUSH(b->arena, n->free, n->free_count, e->id);
    }
    if (e->op == OP_REDUCE) {
        find_keys(b, n);
    }
    n->operation = operation_of(b->kernel, n);
    n->writer = e->op == OP_LOAD ? kernel_writer(b->kernel, e->id, b->statement) : -1;
    const statement *s = &b->kernel->statements[b->statement];
    if (e->op == OP_LOAD && e->id == s->array && s->direction != DIRECTION_NONE) {
        /* What it finds changes from step to step, even where its subscripts do not. */
        n->writer = b->statement;
        inherit_indices(b->arena, n, intern(b, expr_index(b->arena, s->subscripts[s->ordered])), 0);
    }
    n->number = b->graph->node_count;
    n->next = *bucket;
    *bucket = n;
    ARENA_PUSH(b->arena, b->graph->nodes, b->graph->node_count, n);
    return n;
}

/* The condition on its indices under which a statement writes an element. */
static const expr *coverage(arena *a, const array *target, const statement *s) {
    const expr *inside = expr_integer(a, TYPE_BOOL, 1);
    for (const loop *l = s->loops; l < s->loops + s->loop_count; l++) {
        const expr *index = expr_index(a, l->index);
        if (!expr_is_integer(l->start, 0)) {
            inside = expr_binary(a, OP_AND, inside, expr_binary(a, OP_LE, l->start, index));
        }
        if (!expr_equal(l->end, target->extents[statement_dimension(s, l->index)])) {
            inside = expr_binary(a, OP_AND, inside, expr_binary(a, OP_LT, index, l->end));
        }
    }
    return inside;
}

static definition define(builder *b, const statement *s) {
    arena *a = b->arena;
    const array *target = &b->kernel->arrays[s->array];
    const expr *inside = coverage(a, target, s);
    definition result = {.is_whole = expr_is_integer(inside, 1)};
    const expr *subscripts[MAX_RANK];
    for (int l = 0; l < s->loop_count; l++) {
        result.loops[l] = intern_loop(b, &s->loops[l]);
        subscripts[l] = expr_index(a, s->subscripts[l]);
    }
    const expr *value = s->value;
    if (target->role != ROLE_TEMPORARY && !result.is_whole) {
        const expr *old = expr_load(a, target->type, s->array, subscripts, target->rank, 0);
        value = expr_where(a, inside, value, old);
    }
    result.value = intern(b, value);
    return result;
}

graph graph_build(arena *a, const kernel *k) {
    graph g = {.definitions = ARENA_NEW(a, definition, k->statement_count)};
    for (int i = 0; i < k->statement_count; i++) {
        builder b = {.arena = a, .kernel = k, .graph = &g, .statement = i};
        g.definitions[i] = define(&b, &k->statements[i]);
    }
    return g;
}
