/* The normal form of i64 sums, in which offsets collect and equal terms cancel. Every step is a
 * law of wrapping arithmetic, so it is right for data as well as for subscripts. */
#include "gen/kernel/node.h"

#include <stdlib.h>

enum { MAX_TERMS = 24, MAX_STEPS = 16 * MAX_TERMS };

typedef struct {
    const expr *factor;
    int64_t coefficient;
} term;

typedef struct {
    term terms[MAX_TERMS];
    int count;
    int64_t constant;
    int steps;
} sum;

static const expr *unfolded(arena *a, op o, const expr *x, const expr *y) {
    const expr *args[] = {x, y};
    return node_make(a, (expr){.op = o, .type = TYPE_I64, .arg_count = y ? 2 : 1, .args = args});
}

static bool add_term(sum *s, const expr *factor, int64_t scale) {
    for (int i = 0; i < s->count; i++) {
        if (expr_equal(s->terms[i].factor, factor)) {
            int64_t *coefficient = &s->terms[i].coefficient;
            return !__builtin_add_overflow(*coefficient, scale, coefficient);
        }
    }
    if (s->count == MAX_TERMS) {
        return false;
    }
    s->terms[s->count++] = (term){factor, scale};
    return true;
}

static bool collect(sum *s, const expr *e, int64_t scale);

static bool collect_times(sum *s, const expr *e, int64_t scale, int64_t factor) {
    return !__builtin_mul_overflow(scale, factor, &scale) && collect(s, e, scale);
}

/* Adds `scale * e` to the sum. */
static bool collect(sum *s, const expr *e, int64_t scale) {
    if (++s->steps > MAX_STEPS) {
        return false;
    }
    switch (e->op) {
    case OP_CONST:
        return !__builtin_mul_overflow(scale, e->integer, &scale) &&
               !__builtin_add_overflow(s->constant, scale, &s->constant);
    case OP_NEG:
        return collect_times(s, e->args[0], scale, -1);
    case OP_ADD:
    case OP_SUB:
        return collect(s, e->args[0], scale) &&
               collect_times(s, e->args[1], scale, e->op == OP_ADD ? 1 : -1);
    case OP_MUL:
        for (int side = 0; side < 2; side++) {
            if (e->args[side]->op == OP_CONST) {
                return collect_times(s, e->args[1 - side], scale, e->args[side]->integer);
            }
        }
        return add_term(s, e, scale);
    default:
        return add_term(s, e, scale);
    }
}

/* Added terms before subtracted ones, then indices before sizes, as people write them. */
static int compare_terms(const void *left, const void *right) {
    const term *x = left;
    const term *y = right;
    if ((x->coefficient < 0) != (y->coefficient < 0)) {
        return x->coefficient < 0 ? 1 : -1;
    }
    if (x->factor->op != y->factor->op) {
        return (int)y->factor->op - (int)x->factor->op;
    }
    if (x->factor->id != y->factor->id) {
        return x->factor->id - y->factor->id;
    }
    return (x->factor->hash > y->factor->hash) - (x->factor->hash < y->factor->hash);
}

/* `total + coefficient * factor`, where a NULL total is 0 and a NULL factor is 1. */
static const expr *append(arena *a, const expr *total, const expr *factor, int64_t coefficient) {
    if (coefficient == 0) {
        return total;
    }
    if (!total && factor && coefficient == -1) {
        return unfolded(a, OP_NEG, factor, NULL);
    }
    bool subtract = total && coefficient < 0 && coefficient != INT64_MIN;
    int64_t multiple = subtract ? -coefficient : coefficient;
    const expr *part = factor;
    if (!factor) {
        part = expr_i64(a, multiple);
    } else if (multiple != 1) {
        part = unfolded(a, OP_MUL, expr_i64(a, multiple), factor);
    }
    return total ? unfolded(a, subtract ? OP_SUB : OP_ADD, total, part) : part;
}

const expr *sum_normalise(arena *a, const expr *e) {
    sum s = {0};
    if (!collect(&s, e, 1)) {
        return NULL;
    }
    qsort(s.terms, s.count, sizeof(term), compare_terms);
    const expr *total = NULL;
    for (int i = 0; i < s.count; i++) {
        total = append(a, total, s.terms[i].factor, s.terms[i].coefficient);
    }
    total = append(a, total, NULL, s.constant);
    return total ? total : expr_i64(a, 0);
}
