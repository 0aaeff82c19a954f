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

/* The terms of the loops from `level` on, with those before it set in `with`. Each line of the
 * window is joined on its own, so that neighbouring points have its value in common. */
static const expr *join_terms(arena *a, const expr *e, int depth, const expr **with, int level) {
    if (level == e->loop_count) {
        return nest_move(a, e->args[0], with, depth + level, depth);
    }
    op join = e->reduction == REDUCE_SUM ? OP_ADD : e->reduction == REDUCE_MIN ? OP_MIN : OP_MAX;
    const loop *l = &e->loops[level];
    int64_t trips = expr_binary(a, OP_SUB, l->end, l->start)->integer;
    const expr *total = NULL;
    for (int64_t trip = 0; trip < trips; trip++) {
        with[depth + level] = expr_i64(a, l->start->integer + trip);
        const expr *part = join_terms(a, e, depth, with, level + 1);
        total = total ? expr_binary(a, join, total, part) : part;
    }
    return total;
}

static const expr *write_out(const expr *e, scope around, void *context) {
    const draft *d = context;
    if (window_terms(d, e) == 0) {
        return e;
    }
    const expr **with = nest_indices(d->arena, around.depth + e->loop_count);
    return join_terms(d->arena, e, around.depth, with, 0);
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
