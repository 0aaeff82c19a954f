/* Recognises a tally: element-wise statements, and then scalars that reduce over the same loops. */
#include "gen/plan/passes.h"

typedef struct {
    scope swept;
    bool fits;
} comparison;

/* The position that argmin and argmax give would depend on the order of the sweep. */
static bool compare_reduction(const expr *e, void *context) {
    comparison *c = context;
    if (e->op == OP_REDUCE) {
        c->fits &= e->reduction != REDUCE_ARGMIN && e->reduction != REDUCE_ARGMAX &&
                   e->loop_count > 0 && e->loops[0].index == 0 &&
                   scope_equal((scope){e->loops, e->loop_count}, c->swept);
    }
    return c->fits;
}

static bool stage_fits(const stage *s, scope swept) {
    if (s->statement.loop_count > 0) {
        return s->reduction_count == 0 && scope_equal(statement_scope(&s->statement), swept);
    }
    comparison c = {swept, true};
    expr_walk(s->statement.value, compare_reduction, &c);
    return c.fits && !s->contracts;
}

/* During the sweep an array is whole only at the present point, and no scalar is stored yet. */
static bool read_fits(const site *at, const stage *reader, const stage *writer) {
    if (writer->statement.loop_count > 0) {
        return at->around.depth > 0 && reads_own_point(at->load, writer);
    }
    return at->around.depth == 0 || reader <= writer;
}

static bool reads_fit(const stage *reader, const stage *writer) {
    for (int i = 0; i < reader->site_count; i++) {
        const site *at = &reader->sites[i];
        if (at->load->id == writer->statement.array && !read_fits(at, reader, writer)) {
            return false;
        }
    }
    return true;
}

int cluster_swept_count(const draft *d, const cluster *c) {
    int count = 0;
    while (count < c->count && d->stages[c->members[count]].statement.loop_count > 0) {
        count++;
    }
    return count;
}

bool cluster_is_tally(const draft *d, const cluster *c) {
    int swept_count = cluster_swept_count(d, c);
    scope swept = statement_scope(&d->stages[c->members[0]].statement);
    bool fits = swept_count > 0 && scope_is_sized(swept);
    bool reduces = false;
    for (int m = 0; fits && m < c->count; m++) {
        const stage *s = &d->stages[c->members[m]];
        fits = (m < swept_count) == (s->statement.loop_count > 0) && stage_fits(s, swept);
        reduces |= s->reduction_count > 0;
        for (int w = 0; w < c->count; w++) {
            fits &= reads_fit(s, &d->stages[c->members[w]]);
        }
    }
    return fits && reduces;
}
