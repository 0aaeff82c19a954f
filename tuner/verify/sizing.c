#include "tuner/verify/sizing.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_REPAIRS = 24, NEARBY = 64 };

/* Sizes, a bit each. */
typedef uint64_t size_set;

static bool collect_size(const expr *e, void *context) {
    *(size_set *)context |= e->op == OP_SIZE ? (size_set)1 << e->id : 0;
    return true;
}

static size_set sizes_in(const expr *e) {
    size_set found = 0;
    expr_walk(e, collect_size, &found);
    return found;
}

typedef struct {
    const kernel *kernel;
    size_set lengths;   /* in an extent or a loop's bound */
    size_set bare;      /* a whole extent */
    size_set modifiers; /* in a subscript, or a divisor */
    size_set taps, strides;
    int index; /* the reduced index that is being looked for */
    bool is_shifted;
} usage;

static bool find_shift(const expr *e, void *context) {
    usage *u = context;
    for (int d = 0; e->op == OP_LOAD && d < e->arg_count; d++) {
        const expr *at = e->args[d];
        if (at->op != OP_LOAD && expr_uses(at, OP_INDEX, u->index)) {
            for (int other = 0; other < u->kernel->index_count; other++) {
                u->is_shifted |= other != u->index && expr_uses(at, OP_INDEX, other);
            }
        }
    }
    return true;
}

static bool note_usage(const expr *e, void *context) {
    usage *u = context;
    for (const loop *l = e->loops; l < e->loops + e->loop_count; l++) {
        const size_set bounds = sizes_in(l->start) | sizes_in(l->end);
        u->index = l->index;
        u->is_shifted = false;
        expr_walk(e->args[0], find_shift, u);
        u->lengths |= bounds;
        u->taps |= u->is_shifted ? bounds : 0;
    }
    for (int d = 0; e->op == OP_LOAD && d < e->arg_count; d++) {
        u->modifiers |= sizes_in(e->args[d]);
    }
    u->modifiers |= e->op == OP_FLOORDIV ? sizes_in(e->args[1]) : 0;
    return true;
}

static usage usage_of(const kernel *k) {
    usage u = {.kernel = k};
    for (const array *x = k->arrays; x < k->arrays + k->array_count; x++) {
        for (int d = 0; d < x->rank; d++) {
            u.lengths |= sizes_in(x->extents[d]);
            u.bare |= x->extents[d]->op == OP_SIZE ? sizes_in(x->extents[d]) : 0;
            u.strides |= sizes_in(x->strides[d]);
            expr_walk(x->extents[d], note_usage, &u);
        }
    }
    for (const statement *s = k->statements; s < k->statements + k->statement_count; s++) {
        for (const loop *l = s->loops; l < s->loops + s->loop_count; l++) {
            u.lengths |= sizes_in(l->start) | sizes_in(l->end);
        }
        expr_walk(s->value, note_usage, &u);
    }
    return u;
}

sizing sizing_of(const kernel *k, const shape_rule *rule) {
    sizing z = {.kernel = k, .rule = *rule};
    const usage u = usage_of(k);
    const size_set extents = u.lengths & ~u.taps & (u.bare | ~u.modifiers);
    for (int i = 0; i < k->size_count; i++) {
        const size_set bit = (size_set)1 << i;
        if (rule->low.sizes[i] == rule->high.sizes[i]) {
            z.roles[i] = SIZE_FIXED;
        } else if (extents & bit || (!extents && u.lengths & bit && !(u.taps & bit))) {
            z.roles[i] = SIZE_EXTENT;
        } else if (u.taps & bit) {
            z.roles[i] = SIZE_TAP;
        } else {
            z.roles[i] = u.strides & bit & ~u.lengths ? SIZE_STRIDE : SIZE_MODIFIER;
        }
    }
    return z;
}

static int64_t within_rule(const sizing *z, int size, int64_t value) {
    const int64_t low = z->rule.low.sizes[size];
    const int64_t high = z->rule.high.sizes[size];
    return value < low ? low : value > high ? high : value;
}

/* 0 where that needs an index or a scalar, or overflows. */
static int64_t value_at(const expr *e, const shape *s) {
    int64_t value = 0;
    const bool is_plain = !expr_uses(e, OP_LOAD, -1) && !expr_uses(e, OP_INDEX, -1);
    return is_plain && expr_evaluate(e, &(bindings){.sizes = s->sizes}, &value) ? value : 0;
}

/* Raises a size until the stride reaches `least`. */
static void raise_stride(const sizing *z, shape *s, int size, const expr *stride, int64_t least) {
    int64_t *value = &s->sizes[size];
    int64_t low = *value;
    int64_t high = within_rule(z, size, low + least);
    while (low < high) {
        *value = low + ((high - low) / 2);
        if (llabs(value_at(stride, s)) >= least) {
            high = *value;
        } else {
            low = *value + 1;
        }
    }
    *value = low;
}

/* Each free stride must step over the dimensions inside it, which lie towards the constant one. */
static void spread_array(const sizing *z, shape *s, const array *x, size_set loose, int64_t gap) {
    const bool rising = x->rank && !(sizes_in(x->strides[0]) & loose);
    double span = 1;
    for (int i = 0; i < 2 * x->rank; i++) {
        const int d = rising ? i % x->rank : x->rank - 1 - (i % x->rank);
        const size_set own = sizes_in(x->strides[d]) & loose;
        if ((own != 0) != (i >= x->rank)) {
            continue;
        }
        if (own && span < 0x1p60) {
            raise_stride(z, s, __builtin_ctzll(own), x->strides[d], (int64_t)span + gap);
        }
        span += fmax((double)value_at(x->extents[d], s) - 1, 0) *
                fabs((double)value_at(x->strides[d], s));
    }
}

static void spread_strides(const sizing *z, shape *s, int64_t gap) {
    size_set loose = 0;
    for (int i = 0; i < z->kernel->size_count; i++) {
        if (z->roles[i] == SIZE_STRIDE) {
            loose |= (size_set)1 << i;
            s->sizes[i] = within_rule(z, i, 1);
        }
    }
    /* Twice, since arrays may share strides. */
    for (int i = 0; loose && i < 2 * z->kernel->array_count; i++) {
        spread_array(z, s, &z->kernel->arrays[i % z->kernel->array_count], loose, gap);
    }
}

/* The search for the least change of one size that mends a requirement. */
typedef struct {
    const sizing *sizing;
    const requirement *broken;
    shape shape, best;
    int size;
    double weight, best_cost;
} repair;

static void try_value(repair *r, int64_t value) {
    shape tried = r->shape;
    tried.sizes[r->size] = value = within_rule(r->sizing, r->size, value);
    const double ratio = ((double)value + 1) / ((double)r->shape.sizes[r->size] + 1);
    /* Growing is preferred: it keeps the work that the wish was for. */
    double cost = r->weight * (ratio > 1 ? log(ratio) : -4 * log(ratio));
    if (cost < r->best_cost && value_at(r->broken->holds, &tried)) {
        const requirement *next = kernel_refusal(r->sizing->kernel, &tried, NULL);
        cost += next && next < r->broken ? 1000 : 0;
        r->best = cost < r->best_cost ? tried : r->best;
        r->best_cost = fmin(cost, r->best_cost);
    }
}

/* Tries the value of each part of the requirement, and the step that would close a comparison. */
static bool try_parts(const expr *e, void *context) {
    repair *r = context;
    const double part = (double)value_at(e, &r->shape);
    double aim = part;
    if (e->op >= OP_LT && e->op <= OP_NE) {
        shape next = r->shape;
        next.sizes[r->size] += NEARBY;
        const double miss =
            (double)value_at(e->args[0], &r->shape) - (double)value_at(e->args[1], &r->shape);
        const double later =
            (double)value_at(e->args[0], &next) - (double)value_at(e->args[1], &next);
        aim = (double)r->shape.sizes[r->size] + (miss * NEARBY / (miss - later));
    }
    for (int step = -1; step <= 1 && fabs(aim) < 0x1p60; step++) {
        try_value(r, (int64_t)aim + step);
    }
    return true;
}

static bool mend(const sizing *z, shape *s, const requirement *broken, int pinned) {
    repair r = {.sizing = z, .broken = broken, .shape = *s, .best_cost = INFINITY};
    for (size_set rest = sizes_in(broken->holds); rest; rest &= rest - 1) {
        r.size = __builtin_ctzll(rest);
        r.weight = r.size == pinned ? 100 : z->roles[r.size] == SIZE_STRIDE ? 0.01 : 1;
        expr_walk(broken->holds, try_parts, &r);
        const int64_t now = s->sizes[r.size] < INT64_MAX / 2 ? s->sizes[r.size] : INT64_MAX / 2;
        for (int step = 1; step <= NEARBY; step++) {
            try_value(&r, now + step);
            try_value(&r, now - step);
            try_value(&r, (int64_t)fmin(ldexp((double)now + 1, step - (NEARBY / 2)), 0x1p60));
        }
    }
    *s = r.best_cost < INFINITY ? r.best : *s;
    return r.best_cost < INFINITY;
}

bool sizing_settle(const sizing *z, shape *s, int pinned, int64_t gap) {
    for (int i = 0; i < z->kernel->size_count; i++) {
        s->sizes[i] = within_rule(z, i, s->sizes[i]);
    }
    spread_strides(z, s, gap);
    for (int round = 0; round < MAX_REPAIRS; round++) {
        const requirement *broken = kernel_refusal(z->kernel, s, NULL);
        if (!broken) {
            shape spread = *s;
            spread_strides(z, &spread, gap);
            *s = kernel_refusal(z->kernel, &spread, NULL) ? *s : spread;
            return true;
        }
        if (!mend(z, s, broken, pinned)) {
            return false;
        }
    }
    return false;
}
