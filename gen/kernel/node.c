/* Nodes as they are stored: the constructors that fold nothing, hashes and equality. */
#include "gen/kernel/node.h"

#include "base/hash.h"
#include "gen/kernel/half.h"
#include "gen/kernel/memo.h"

#include <string.h>

int node_child_count(const expr *e) {
    return 2 * e->loop_count + e->arg_count;
}

const expr *node_child(const expr *e, int number) {
    if (number >= 2 * e->loop_count) {
        return e->args[number - 2 * e->loop_count];
    }
    const loop *l = &e->loops[number / 2];
    return number % 2 ? l->end : l->start;
}

/* Floats go by their bits, so that -0.0 is not 0.0 and a NaN equals itself. */
static uint64_t real_bits(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

const expr *node_make(arena *a, expr model) {
    expr *e = arena_copy(a, &model, sizeof model);
    e->args = NULL;
    e->loops = NULL;
    if (e->arg_count) {
        e->args = (const expr *const *)arena_copy(a, (const void *)model.args,
                                                  sizeof(const expr *) * e->arg_count);
    }
    if (e->loop_count) {
        e->loops = arena_copy(a, model.loops, sizeof(loop) * e->loop_count);
    }
    const uint64_t fields[] = {
        e->op,      e->type,      e->id,       e->integer, real_bits(e->real),
        e->outside, e->reduction, e->arg_count};
    e->hash = 0;
    for (int i = 0; i < COUNT_OF(fields); i++) {
        e->hash = hash_mix(e->hash, fields[i]);
    }
    for (int i = 0; i < e->loop_count; i++) {
        e->hash = hash_mix(e->hash, e->loops[i].index);
    }
    e->weight = 1;
    for (int i = 0; i < node_child_count(e); i++) {
        const expr *child = node_child(e, i);
        e->hash = hash_mix(e->hash, child->hash);
        if (__builtin_add_overflow(e->weight, child->weight, &e->weight)) {
            e->weight = INT64_MAX;
        }
    }
    return e;
}

const expr *expr_integer(arena *a, value_type type, int64_t value) {
    expr e = {.op = OP_CONST, .type = type};
    if (type_table[type].is_float) {
        e.real = float_nearest(type, value);
    } else {
        e.integer = constant_wrap(type, value);
    }
    return node_make(a, e);
}

const expr *expr_real(arena *a, value_type type, double value) {
    if (!type_table[type].is_float) {
        return expr_integer(a, type, constant_cast_real(type, value));
    }
    double rounded = float_nearest(type, value);
    return node_make(a, (expr){.op = OP_CONST, .type = type, .real = rounded});
}

const expr *expr_i64(arena *a, int64_t value) {
    return expr_integer(a, TYPE_I64, value);
}

const expr *expr_size(arena *a, int size) {
    return node_make(a, (expr){.op = OP_SIZE, .type = TYPE_I64, .id = size});
}

const expr *expr_index(arena *a, int index) {
    return node_make(a, (expr){.op = OP_INDEX, .type = TYPE_I64, .id = index});
}

const expr *expr_load(arena *a, value_type type, int array, const expr *const *subscripts, int rank,
                      unsigned outside) {
    expr e = {.op = OP_LOAD, .type = type, .id = array, .outside = outside};
    e.arg_count = rank;
    e.args = subscripts;
    return node_make(a, e);
}

const expr *expr_reduce(arena *a, reduction kind, const loop *loops, int loop_count,
                        const expr *body) {
    expr e = {.op = OP_REDUCE, .reduction = kind, .arg_count = 1, .args = &body};
    e.type = kind == REDUCE_ARGMIN || kind == REDUCE_ARGMAX ? TYPE_I64 : body->type;
    e.loop_count = loop_count;
    e.loops = loops;
    return node_make(a, e);
}

static bool same_but_for_children(const expr *x, const expr *y) {
    bool same = x->hash == y->hash && x->op == y->op && x->type == y->type && x->id == y->id &&
                x->integer == y->integer && real_bits(x->real) == real_bits(y->real) &&
                x->outside == y->outside && x->reduction == y->reduction &&
                x->arg_count == y->arg_count && x->loop_count == y->loop_count;
    for (int i = 0; same && i < x->loop_count; i++) {
        same = x->loops[i].index == y->loops[i].index;
    }
    return same;
}

/* `twins` links each node to one already proved equal to it; this gives the end of the chain. */
static const expr *representative(const memo *twins, const expr *e) {
    for (const memo_entry *link = memo_find(twins, e); link; link = memo_find(twins, e)) {
        e = link->node;
    }
    return e;
}

static bool equal(memo *twins, const expr *x, const expr *y) {
    if (x == y) {
        return true;
    }
    if (!same_but_for_children(x, y)) {
        return false;
    }
    bool heavy = x->weight > MEMO_WEIGHT;
    if (heavy && representative(twins, x) == representative(twins, y)) {
        return true;
    }
    for (int i = 0; i < node_child_count(x); i++) {
        if (!equal(twins, node_child(x, i), node_child(y, i))) {
            return false;
        }
    }
    if (heavy) {
        memo_add(twins,
                 (memo_entry){.key = representative(twins, x), .node = representative(twins, y)});
    }
    return true;
}

bool expr_equal(const expr *x, const expr *y) {
    memo twins = {0};
    bool same = equal(&twins, x, y);
    memo_free(&twins);
    return same;
}

bool expr_is_integer(const expr *e, int64_t value) {
    return e->op == OP_CONST && !type_table[e->type].is_float && e->integer == value;
}

bool expr_is_index(const expr *e, int index) {
    return e->op == OP_INDEX && e->id == index;
}

static bool is_beyond_sizes(const expr *e) {
    return e->op == OP_INDEX || e->op == OP_REDUCE || op_table[e->op].draws ||
           type_table[e->type].is_float || (e->op == OP_LOAD && e->arg_count > 0);
}

bool is_size_expression(const expr *e) {
    return !expr_contains(e, is_beyond_sizes);
}

bool expr_is_transform(const expr *e) {
    return e->op == OP_REDUCE &&
           (e->reduction == REDUCE_DFT_REAL || e->reduction == REDUCE_DFT_IMAG);
}

bool expr_has_transform(const expr *e) {
    return expr_contains(e, expr_is_transform);
}
