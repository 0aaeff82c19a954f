/* Likely values of the scalar inputs that end ranges, such as the length of a cache so far. */
#include "gen/kernel/kernel.h"

#include <math.h>

enum { LARGEST_BITS = 31 };

typedef struct {
    int scalar;
    bool found;
} ending;

static void note_ends(ending *e, const loop *loops, int count) {
    for (int i = 0; i < count; i++) {
        e->found |= expr_uses(loops[i].end, OP_LOAD, e->scalar) &&
                    !expr_uses(loops[i].start, OP_LOAD, e->scalar);
    }
}

static bool note_reduction(const expr *reduce, void *context) {
    note_ends(context, reduce->loops, reduce->loop_count);
    return true;
}

static bool ends_range(const kernel *k, int number) {
    const array *x = &k->arrays[number];
    bool is_scalar = x->role == ROLE_INPUT && x->rank == 0 && !type_table[x->type].is_float;
    ending e = {number, false};
    for (int i = 0; is_scalar && i < k->statement_count; i++) {
        note_ends(&e, k->statements[i].loops, k->statements[i].loop_count);
        statement_walk(&k->statements[i], note_reduction, &e);
    }
    return e.found;
}

/* False if the requirements set it no limit. */
static bool maximise(const kernel *k, const shape *s, int64_t *scalars, int number) {
    for (int bit = LARGEST_BITS - 1; bit >= 0; bit--) {
        int64_t before = scalars[number];
        scalars[number] += (int64_t)1 << bit;
        scalars[number] = kernel_refusal(k, s, scalars) ? before : scalars[number];
    }
    return scalars[number] < ((int64_t)1 << LARGEST_BITS) - 1;
}

const int64_t *kernel_typical_scalars(arena *a, const kernel *k, const shape *s) {
    int64_t *scalars = ARENA_NEW(a, int64_t, k->array_count);
    bool any = false;
    for (int i = 0; i < k->array_count; i++) {
        const data_rule *given = &k->arrays[i].data;
        if (!ends_range(k, i)) {
            continue;
        }
        any = true;
        if (given->kind == DATA_CONSTANT || given->kind == DATA_UNIFORM) {
            double middle = (given->low + given->high) / 2;
            scalars[i] = (int64_t)fmax(0, fmin(middle, ldexp(1, LARGEST_BITS)));
        } else if (!maximise(k, s, scalars, i)) {
            return NULL;
        }
    }
    return any && !kernel_refusal(k, s, scalars) ? scalars : NULL;
}
