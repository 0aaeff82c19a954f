#include "gen/kernel/packing.h"

enum { GROUP_BYTES = 4, NO_PANELS = -1 };

typedef struct {
    const kernel *kernel;
    int input;
    int across, along;
    bool may_leave; /* a boundary word needs the extents as they were declared */
} search;

/* The loads of one reduction's body. */
typedef struct {
    const expr *reduction;
    int input;
    const expr *own;    /* a load of the input */
    const expr *others; /* a sum of the subscripts of the other operands */
    bool is_irregular;  /* a window, a look-up or an inner reduction */
    arena *arena;
} operands;

static bool is_reduced(const expr *reduction, const expr *subscript) {
    for (int i = 0; i < reduction->loop_count; i++) {
        if (expr_uses(subscript, OP_INDEX, reduction->loops[i].index)) {
            return true;
        }
    }
    return false;
}

static bool note_operand(const expr *e, void *context) {
    operands *found = context;
    found->is_irregular |= e->op == OP_REDUCE;
    if (e->op != OP_LOAD || !is_reduced(found->reduction, e)) {
        return true;
    }
    found->own = e->id == found->input ? e : found->own;
    for (int d = 0; d < e->arg_count; d++) {
        const expr *subscript = e->args[d];
        if (subscript->op != OP_INDEX) {
            found->is_irregular |= expr_uses(subscript, OP_INDEX, -1);
        } else if (e->id != found->input) {
            found->others = expr_binary(found->arena, OP_ADD, found->others, subscript);
        }
    }
    return false;
}

/* Half a panel of padding would cost more than it gains. */
static bool fills_a_panel(const expr *extent) {
    return extent->op != OP_CONST || extent->integer > PANEL_WIDTH / 2;
}

static void choose_dimensions(search *s, const operands *found) {
    int across = NO_PANELS;
    for (int d = 0; d < found->own->arg_count; d++) {
        const expr *subscript = found->own->args[d];
        if (is_reduced(found->reduction, subscript)) {
            s->along = d;
        } else if (subscript->op == OP_INDEX &&
                   !expr_uses(found->others, OP_INDEX, subscript->id) &&
                   fills_a_panel(s->kernel->arrays[s->input].extents[d])) {
            across = d;
        }
    }
    s->across = across;
}

static const expr *survey(arena *a, const expr *e, void *context) {
    search *s = context;
    s->may_leave |= e->op == OP_LOAD && e->id == s->input && e->outside;
    if (e->op == OP_REDUCE && e->reduction == REDUCE_SUM && s->across == NO_PANELS) {
        operands found = {e, s->input, .others = expr_i64(a, 0), .arena = a};
        expr_walk(e->args[0], note_operand, &found);
        if (found.own && !found.is_irregular && found.others->op != OP_CONST) {
            choose_dimensions(s, &found);
        }
    }
    return e;
}

static const expr *by_constant(arena *a, op o, const expr *x, int64_t constant) {
    return expr_binary(a, o, x, expr_i64(a, constant));
}

static const expr *quotient(arena *a, const expr *subscript, int divisor) {
    return divisor == 1 ? subscript : by_constant(a, OP_FLOORDIV, subscript, divisor);
}

static const expr *remainder_of(arena *a, const expr *subscript, int divisor) {
    return by_constant(a, OP_MOD, subscript, divisor);
}

/* Rounds up with no overflow. */
static const expr *runs_in(arena *a, const expr *extent, int length) {
    return by_constant(a, OP_ADD, quotient(a, by_constant(a, OP_SUB, extent, 1), length), 1);
}

static const expr *run_length(arena *a, const expr *extent, int length) {
    (void)extent;
    return expr_i64(a, length);
}

typedef const expr *(*cut)(arena *a, const expr *value, int length);

/* Puts subscripts or extents in the order of panels, and gives the new rank. */
static int arrange(arena *a, const packing *p, const expr *const *given, int rank, cut outer,
                   cut inner, const expr **stored) {
    int count = 0;
    stored[count++] = outer(a, given[p->across], PANEL_WIDTH);
    for (int d = 0; d < rank; d++) {
        if (d != p->across && d != p->along) {
            stored[count++] = given[d];
        }
    }
    stored[count++] = outer(a, given[p->along], p->group);
    stored[count++] = inner(a, given[p->across], PANEL_WIDTH);
    if (p->group > 1) {
        stored[count++] = inner(a, given[p->along], p->group);
    }
    return count;
}

static void make_dense(arena *a, array *x) {
    if (x->rank > 1 && expr_is_integer(x->strides[0], 1)) {
        array_set_column_major(a, x);
    } else {
        array_set_dense_strides(a, x);
    }
}

packing packing_of(arena *a, const kernel *k, int input, bool for_device) {
    const array *x = &k->arrays[input];
    int bytes = type_table[x->type].bytes;
    search s = {k, input, NO_PANELS, NO_PANELS, false};
    if (!for_device && !x->is_complex && x->rank + 2 <= MAX_RANK) {
        kernel_rewrite(a, k, survey, &s);
    }
    packing p = {s.may_leave ? NO_PANELS : s.across, s.along, 1, *x};
    p.stored.is_packed = false;
    p.stored.alignment = bytes;
    if (p.across == NO_PANELS) {
        make_dense(a, &p.stored);
        return p;
    }
    p.group = bytes < GROUP_BYTES ? GROUP_BYTES / bytes : 1;
    p.stored.rank = arrange(a, &p, x->extents, x->rank, runs_in, run_length, p.stored.extents);
    array_set_dense_strides(a, &p.stored);
    if (x->data.kind == DATA_FILE) {
        p.stored.data = (data_rule){0}; /* the file has the declared shape */
    }
    return p;
}

typedef struct {
    int input;
    packing packing;
} relaying;

static const expr *read_from_panels(arena *a, const expr *e, void *context) {
    const relaying *r = context;
    if (e->op != OP_LOAD || e->id != r->input || r->packing.across == NO_PANELS) {
        return e;
    }
    const expr *subscripts[MAX_RANK];
    int rank = arrange(a, &r->packing, e->args, e->arg_count, quotient, remainder_of, subscripts);
    return expr_load(a, e->type, e->id, subscripts, rank, 0);
}

const kernel *kernel_as_packed(arena *a, const kernel *k, bool for_device) {
    const kernel *result = k;
    for (int i = 0; i < k->array_count; i++) {
        if (k->arrays[i].is_packed) {
            relaying r = {i, packing_of(a, k, i, for_device)};
            kernel *changed = kernel_rewrite(a, result, read_from_panels, &r);
            changed->arrays[i] = r.packing.stored;
            result = changed;
        }
    }
    return result;
}

bool array_uses_size(const array *x, int size) {
    for (int d = 0; d < x->rank; d++) {
        if (expr_uses(x->extents[d], OP_SIZE, size) || expr_uses(x->strides[d], OP_SIZE, size)) {
            return true;
        }
    }
    return false;
}
