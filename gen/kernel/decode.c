/* Reads what encode.c writes. Every number that will index a table is checked first. */
#include "gen/kernel/kernel.h"
#include "gen/kernel/node.h"

#include <limits.h>

enum { MAX_DEPTH = 10000 };

typedef struct {
    arena *arena;
    wire_reader *in;
    kernel *kernel;
    const expr **nodes;
    int node_count;
    int depth;
} decoder;

static void expect(decoder *c, bool holds) {
    c->in->failed |= !holds;
}

/* 0 once the input has failed. */
static int get_below(decoder *c, int64_t limit) {
    int64_t value = wire_integer(c->in);
    expect(c, value >= 0 && value < limit && value <= INT_MAX);
    return c->in->failed ? 0 : (int)value;
}

/* Each item takes at least a byte, which bounds what damaged input can make us allocate. */
static int get_count(decoder *c) {
    return get_below(c, (int64_t)c->in->rest.size);
}

static const expr *get_expr(decoder *c);

static void get_loops(decoder *c, loop *loops, int count) {
    for (int i = 0; i < count; i++) {
        loops[i].index = get_below(c, c->kernel->index_count);
        loops[i].start = get_expr(c);
        loops[i].end = get_expr(c);
    }
}

static int id_limit(const kernel *k, op o) {
    switch (o) {
    case OP_SIZE:
        return k->size_count;
    case OP_INDEX:
        return k->index_count;
    case OP_LOAD:
        return k->array_count;
    default:
        return 1;
    }
}

static const expr *get_node(decoder *c) {
    expr e = {0};
    e.op = get_below(c, OP_COUNT);
    e.type = get_below(c, TYPE_COUNT);
    e.id = get_below(c, id_limit(c->kernel, e.op));
    e.integer = wire_integer(c->in);
    e.outside = get_below(c, 1 << MAX_RANK);
    e.reduction = get_below(c, REDUCE_COUNT);
    e.real = wire_real(c->in);
    e.loop_count = e.op == OP_REDUCE ? get_count(c) : get_below(c, 1);
    loop *loops = ARENA_NEW(c->arena, loop, e.loop_count);
    get_loops(c, loops, e.loop_count);
    e.loops = loops;
    e.arg_count = get_below(c, MAX_RANK + 1);
    expect(c, e.op == OP_LOAD || e.arg_count == op_table[e.op].arity);
    const expr *args[MAX_RANK];
    for (int i = 0; i < e.arg_count; i++) {
        args[i] = get_expr(c);
    }
    e.args = args;
    return node_make(c->arena, e);
}

static const expr *get_expr(decoder *c) {
    int64_t number = wire_integer(c->in);
    expect(c, number >= -1 && number < c->node_count && c->depth < MAX_DEPTH);
    if (c->in->failed) {
        return expr_i64(c->arena, 0);
    }
    if (number >= 0) {
        return c->nodes[number];
    }
    c->depth++;
    const expr *e = get_node(c);
    c->depth--;
    ARENA_PUSH(c->arena, c->nodes, c->node_count, e);
    return e;
}

static void get_array(decoder *c, array *x) {
    x->type = get_below(c, TYPE_COUNT);
    x->role = get_below(c, ROLE_TEMPORARY + 1);
    x->rank = get_below(c, MAX_RANK + 1);
    x->boundary = get_below(c, BOUNDARY_MIRROR + 1);
    x->alignment = get_below(c, INT_MAX);
    x->is_complex = get_below(c, 2);
    for (int d = 0; d < x->rank; d++) {
        x->extents[d] = get_expr(c);
        x->strides[d] = get_expr(c);
    }
    x->pad = x->boundary == BOUNDARY_PAD ? get_expr(c) : NULL;
}

static void get_statement(decoder *c, statement *s) {
    const kernel *k = c->kernel;
    s->array = get_below(c, k->array_count);
    for (int d = 0; !c->in->failed && d < k->arrays[s->array].rank; d++) {
        s->subscripts[d] = get_below(c, k->index_count);
    }
    s->loop_count = get_below(c, MAX_RANK + 1);
    get_loops(c, s->loops, s->loop_count);
    s->value = get_expr(c);
    s->direction = get_below(c, DIRECTION_BACKWARD + 1);
    s->ordered = get_below(c, s->direction ? s->loop_count : 1);
}

static void get_computation(decoder *c, kernel *k) {
    k->size_count = get_below(c, MAX_SIZES + 1);
    k->array_count = get_count(c);
    k->index_count = get_count(c);
    k->statement_count = get_count(c);
    k->numerics.accumulate = get_below(c, ACCUMULATE_COMPENSATED + 1);
    k->numerics.deterministic = get_below(c, 2);
    k->numerics.multiply = get_below(c, MULTIPLY_BF16 + 1);
    k->arrays = ARENA_NEW(c->arena, array, k->array_count);
    for (int i = 0; i < k->array_count; i++) {
        get_array(c, &k->arrays[i]);
    }
    k->statements = ARENA_NEW(c->arena, statement, k->statement_count);
    for (int i = 0; i < k->statement_count; i++) {
        get_statement(c, &k->statements[i]);
    }
}

static const char **get_names(decoder *c, int count) {
    const char **names = ARENA_NEW(c->arena, const char *, count);
    for (int i = 0; i < count; i++) {
        names[i] = wire_string(c->in, c->arena);
    }
    return names;
}

static void get_names_and_data(decoder *c, kernel *k) {
    k->name = wire_string(c->in, c->arena);
    k->size_names = get_names(c, k->size_count);
    k->index_names = get_names(c, k->index_count);
    for (int i = 0; i < k->array_count; i++) {
        array *x = &k->arrays[i];
        x->name = wire_string(c->in, c->arena);
        x->data.kind = get_below(c, DATA_FILE + 1);
        x->data.low = wire_real(c->in);
        x->data.high = wire_real(c->in);
        const char *path = wire_string(c->in, c->arena);
        x->data.path = *path ? path : NULL;
        x->data.part = get_below(c, MATRIX_DENSE + 1);
    }
}

kernel *kernel_decode(arena *a, wire_reader *in) {
    kernel *k = ARENA_NEW(a, kernel, 1);
    decoder c = {.arena = a, .in = in, .kernel = k};
    get_computation(&c, k);
    get_names_and_data(&c, k);
    k->requirement_count = get_count(&c);
    k->requirements = ARENA_NEW(a, requirement, k->requirement_count);
    for (int i = 0; i < k->requirement_count; i++) {
        k->requirements[i].holds = get_expr(&c);
        k->requirements[i].refusal = get_below(&c, REFUSE_RANGE + 1);
        k->requirements[i].message = wire_string(in, a);
    }
    for (int i = 0; !in->failed && i < c.node_count; i++) {
        const expr *e = c.nodes[i];
        expect(&c, e->op != OP_LOAD || e->arg_count == k->arrays[e->id].rank);
    }
    return in->failed ? NULL : k;
}
