/* Writes out small windows over temporaries, as in `sum(t[y + r, x] for r in 0..3)`, so that a
 * pipeline has only constant offsets however its stages were spelt. */
#include "gen/plan/passes.h"

enum { MAX_TERMS = 25, MAX_WINDOW_WEIGHT = 2048 };

/* The number of terms if `e` can be written out, else 0. */
static int64_t window_terms(const draft *d, const expr *e) {
    bool is_plain_sum =
        e->reduction == REDUCE_SUM && d->kernel->numerics.accumulate == ACCUMULATE_DEFAULT;
    if (e->op != OP_REDUCE ||
        !(is_plain_sum || e->reduction == REDUCE_MIN || e->reduction == REDUCE_MAX)) {
        return 0;
    }
    int64_t terms = 1;
    for (int i = 0; i < e->loop_count; i++) {
        const loop *l = &e->loops[i];
        const expr *trips = expr_binary(d->arena, OP_SUB, l->end, l->start);
        if (l->start->op != OP_CONST || trips->op != OP_CONST || trips->integer < 1 ||
            trips->integer > MAX_TERMS / terms) {
            return 0;
        }
        terms *= trips->integer;
    }
    return e->weight <= MAX_WINDOW_WEIGHT / terms ? terms : 0;
}

static const expr *write_out(const expr *e, scope around, void *context) {
    const draft *d = context;
    arena *a = d->arena;
    int64_t terms = window_terms(d, e);
    op join = e->reduction == REDUCE_SUM ? OP_ADD : e->reduction == REDUCE_MIN ? OP_MIN : OP_MAX;
    const expr *total = e;
    for (int64_t term = 0; term < terms; term++) {
        const expr **with = nest_indices(a, around.depth + e->loop_count);
        int64_t rest = term;
        for (int i = e->loop_count - 1; i >= 0; i--) {
            int64_t start = e->loops[i].start->integer;
            int64_t trips = e->loops[i].end->integer - start;
            with[around.depth + i] = expr_i64(a, start + (rest % trips));
            rest /= trips;
        }
        const expr *body =
            nest_move(a, e->args[0], with, around.depth + e->loop_count, around.depth);
        total = term == 0 ? body : expr_binary(a, join, total, body);
    }
    return total;
}

/* `s` with its windows written out. */
static stage unrolled(const draft *d, const stage *s) {
    stage result = *s;
    nest_rewrite_statement(d->arena, &result.statement, write_out, (void *)d);
    stage_survey(d, &result);
    return result;
}

/* Whether `reader` is a stencil on the temporary that `writer` defines. */
static bool is_stencil_on(const draft *d, const stage *reader, const stage *writer) {
    bool shifts = false;
    for (int i = 0; i < reader->site_count; i++) {
        const expr *load = reader->sites[i].load;
        if (load->id == writer->statement.array) {
            if (!reads_neighbour(load, reader)) {
                return false;
            }
            shifts |= !reads_own_point(load, reader);
        }
    }
    return shifts && draft_is_temporary(d, writer->statement.array);
}

void draft_unroll_windows(draft *d) {
    stage *written_out = ARENA_NEW(d->arena, stage, d->stage_count);
    for (int r = 0; r < d->stage_count; r++) {
        written_out[r] = d->stages[r].reduction_count ? unrolled(d, &d->stages[r]) : d->stages[r];
        for (int w = 0; w < r && written_out[r].reduction_count == 0; w++) {
            if (written_out[w].reduction_count == 0 &&
                is_stencil_on(d, &written_out[r], &written_out[w])) {
                d->stages[r] = written_out[r];
                d->stages[w] = written_out[w];
            }
        }
    }
}
