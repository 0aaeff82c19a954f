#include "gen/kernel/scatter.h"

#include <math.h>

const expr *reduction_identity(arena *a, reduction kind, value_type type) {
    if (kind == REDUCE_MIN || kind == REDUCE_ARGMIN) {
        return expr_real(a, type, INFINITY);
    }
    if (kind == REDUCE_MAX || kind == REDUCE_ARGMAX) {
        return expr_real(a, type, -INFINITY);
    }
    return expr_integer(a, type, kind == REDUCE_PROD || kind == REDUCE_ALL);
}

const expr *scatter_key_of(const scatter *s, int index) {
    for (int i = 0; i < s->key_count; i++) {
        if (s->keys[i].index == index) {
            return s->keys[i].value;
        }
    }
    return NULL;
}

typedef struct {
    arena *arena;
    const expr *reduce;
    const loop *around;
    int depth;
    scatter *found;
} finder;

/* Whether the terms and their keys can be listed before any index with a key has a value. */
static bool keys_come_last(const finder *f) {
    bool *needed = ARENA_NEW(f->arena, bool, f->depth);
    for (int level = f->depth - 1; level >= 0; level--) {
        const int index = f->around[level].index;
        for (int i = 0; i < f->found->key_count; i++) {
            needed[level] |= expr_uses(f->found->keys[i].value, OP_INDEX, index);
        }
        needed[level] |= loops_use(f->reduce->loops, f->reduce->loop_count, OP_INDEX, index);
        for (int inner = level + 1; inner < f->depth; inner++) {
            needed[level] |= needed[inner] && loop_uses(&f->around[inner], OP_INDEX, index);
        }
        if (needed[level] && scatter_key_of(f->found, index)) {
            return false;
        }
    }
    return true;
}

/* One side of an equation of 64-bit integers, as an i64. */
static const expr *signed_side(arena *a, const expr *e) {
    const bool was_signed = e->op == OP_BITCAST && e->args[0]->type == TYPE_I64;
    return was_signed ? e->args[0] : expr_convert(a, OP_BITCAST, TYPE_I64, e);
}

/* The one value of the index at which `difference` is 0, if that changes from term to term. */
static const expr *solve(const finder *f, const expr *difference, int index) {
    const expr *step = NULL;
    const expr *rest = NULL;
    if (!expr_linear(f->arena, difference, index, &step, &rest) ||
        !(expr_is_integer(step, 1) || expr_is_integer(step, -1))) {
        return NULL;
    }
    for (int i = 0; i < f->reduce->loop_count; i++) {
        if (expr_uses(rest, OP_INDEX, f->reduce->loops[i].index)) {
            return step->integer == 1 ? expr_unary(f->arena, OP_NEG, rest) : rest;
        }
    }
    return NULL;
}

static bool take_key(const finder *f, const expr *test) {
    arena *a = f->arena;
    scatter *s = f->found;
    if (test->op != OP_EQ || s->key_count == MAX_RANK ||
        (test->args[0]->type != TYPE_I64 && test->args[0]->type != TYPE_U64)) {
        return false;
    }
    const expr *difference =
        expr_binary(a, OP_SUB, signed_side(a, test->args[0]), signed_side(a, test->args[1]));
    for (int level = f->depth - 1; level >= 0; level--) {
        const int index = f->around[level].index;
        const expr *key = scatter_key_of(s, index) ? NULL : solve(f, difference, index);
        if (key) {
            s->keys[s->key_count++] = (scatter_key){index, key};
            if (keys_come_last(f)) {
                return true;
            }
            s->key_count--;
        }
    }
    return false;
}

static void take_tests(const finder *f, const expr *test) {
    if (test->op == OP_AND) {
        take_tests(f, test->args[0]);
        take_tests(f, test->args[1]);
    } else if (!take_key(f, test)) {
        f->found->condition = expr_binary(f->arena, OP_AND, f->found->condition, test);
    }
}

bool scatter_find(arena *a, const expr *e, const loop *around, int depth, scatter *found) {
    enum { MAX_FILTER_WEIGHT = 100000 }; /* it is walked as a tree */
    if (e->op != OP_REDUCE || e->reduction == REDUCE_MEAN || e->reduction == REDUCE_VAR ||
        e->reduction > REDUCE_ALL) {
        return false;
    }
    const expr *body = e->args[0];
    if (body->op != OP_WHERE || body->args[0]->weight > MAX_FILTER_WEIGHT ||
        !expr_equal(body->args[2], reduction_identity(a, e->reduction, body->type))) {
        return false;
    }
    *found = (scatter){.condition = expr_integer(a, TYPE_BOOL, 1), .term = body->args[1]};
    take_tests(&(finder){a, e, around, depth, found}, body->args[0]);
    return found->key_count > 0;
}

bool statement_scatters(arena *a, const statement *s, scatter *found) {
    return scatter_find(a, s->value, s->loops, s->loop_count, found) &&
           !expr_uses(s->value, OP_LOAD, s->array);
}
