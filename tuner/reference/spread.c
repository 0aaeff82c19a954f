#include "tuner/reference/spread.h"

#include "runtime/runtime.h"

enum { PIECES = 16 };

typedef struct {
    const reference *whole;
    int64_t start, end;
    piece_folder add;
    const void *context;
    struct piece {
        fold fold;
        double work;
        bool is_certain;
    } *pieces;
    _Atomic int64_t *computed; /* by statement */
} spreading;

/* What uses no index may be as costly as the whole fold, so it is not computed again. */
static reference *copy_of(const reference *r) {
    reference *copy = reference_create(r->kernel, &r->shape, r->layouts, r->data);
    copy->is_piece = true;
    copy->spare_bytes /= PIECES;
    for (int i = 0; i < r->graph.node_count; i++) {
        node_state *state = &copy->states[i];
        state->is_constant = r->states[i].is_constant;
        state->constant = r->states[i].constant;
        state->latest = (column){.values = &state->constant};
    }
    for (int i = 0; i < r->kernel->statement_count; i++) {
        copy->stored[i].is_futile = r->stored[i].is_futile;
        copy->wholes[i].values = r->wholes[i].values; /* lent */
    }
    return copy;
}

static int64_t start_of(const spreading *s, int64_t piece) {
    return piece == PIECES ? s->end : s->start + ((s->end - s->start) / PIECES * piece);
}

static void fold_piece(const void *context, int64_t number, int worker) {
    (void)worker;
    const spreading *s = context;
    struct piece *p = &s->pieces[number];
    reference *own = copy_of(s->whole);
    p->is_certain = s->add(s->context, own, start_of(s, number), start_of(s, number + 1), &p->fold);
    p->work = own->work;
    for (int i = 0; i < own->kernel->statement_count; i++) {
        s->computed[i] += own->wholes[i].computed;
        own->wholes[i].values = NULL;
    }
    reference_destroy(own);
}

bool spread_fold(reference *r, fold *total, int64_t start, int64_t end, piece_folder add,
                 const void *context) {
    struct piece pieces[PIECES];
    for (int i = 0; i < PIECES; i++) {
        pieces[i].fold = fold_after(total);
    }
    arena *a = arena_create();
    _Atomic int64_t *computed = ARENA_NEW(a, _Atomic int64_t, r->kernel->statement_count);
    copt_parallel_for(copt_core_count(), PIECES, fold_piece,
                      &(spreading){r, start, end, add, context, pieces, computed});
    for (int i = 0; i < r->kernel->statement_count; i++) {
        r->wholes[i].computed += computed[i];
    }
    arena_destroy(a);
    bool is_certain = true;
    for (int i = 0; i < PIECES; i++) {
        fold_merge(total, &pieces[i].fold);
        r->work += pieces[i].work;
        is_certain &= pieces[i].is_certain;
    }
    return is_certain;
}
