#include "tuner/reference/reference.h"

#include "tuner/reference/evaluator.h"
#include "tuner/reference/fold.h"
#include "tuner/reference/history.h"
#include "tuner/reference/whole.h"

/* A statement's elements are cheap beside a reduction's, and are reused soon or never. */
enum { CACHE_BYTES = 160 << 20, REDUCTION_SLOTS = 1 << 20, STATEMENT_SLOTS = 1 << 14 };

reference *reference_create(const kernel *k, const shape *s, const layout *layouts,
                            void *const *data) {
    arena *a = arena_create();
    reference *r = ARENA_NEW(a, reference, 1);
    *r = (reference){.arena = a,
                     .kernel = k,
                     .shape = *s,
                     .layouts = layouts,
                     .data = data,
                     .graph = graph_build(a, k),
                     .stored = ARENA_NEW(a, cache, k->statement_count),
                     .histories = ARENA_NEW(a, history *, k->statement_count),
                     .wholes = ARENA_NEW(a, whole, k->statement_count),
                     .spare_bytes = CACHE_BYTES};
    cache empty = {.item_bytes = sizeof(interval),
                   .max_capacity = REDUCTION_SLOTS,
                   .spare_bytes = &r->spare_bytes};
    r->states = ARENA_NEW(a, node_state, r->graph.node_count);
    for (int i = 0; i < r->graph.node_count; i++) {
        const expr *e = r->graph.nodes[i]->e;
        r->states[i].cache = r->states[i].sorted = empty;
        r->states[i].sorted.item_bytes = sizeof(buckets *);
        if (e->op == OP_REDUCE && e->reduction == REDUCE_CUMSUM) {
            r->states[i].cache.item_bytes = sizeof(fold);
        }
    }
    empty.max_capacity = STATEMENT_SLOTS;
    for (int i = 0; i < k->statement_count; i++) {
        r->stored[i] = empty;
    }
    return r;
}

void reference_destroy(reference *r) {
    history_release(r);
    whole_release(r);
    for (int i = 0; i < r->graph.node_count; i++) {
        cache_release(&r->states[i].cache);
        cache_release(&r->states[i].sorted);
    }
    for (int i = 0; i < r->sorting_count; i++) {
        buckets_release(r->sortings[i]);
    }
    for (int i = 0; i < r->kernel->statement_count; i++) {
        cache_release(&r->stored[i]);
    }
    spectra_release(r);
    arena_destroy(r->arena);
}

void evaluate_points(reference *r, int number, const coordinates *points, int lanes,
                     interval *out) {
    const int mark = r->blocks_used;
    column subscripts[MAX_RANK] = {{0}};
    for (int d = 0; d < r->layouts[r->kernel->statements[number].array].rank; d++) {
        interval *values = evaluator_block(r);
        subscripts[d].values = values;
        subscripts[d].counts_up = lanes > 1;
        for (int i = 0; i < lanes; i++) {
            values[i] = interval_integer(points[i].at[d]);
            subscripts[d].step |= values[i].first != values[0].first;
            subscripts[d].counts_up &= values[i].first == values[0].first + i;
        }
    }
    evaluate_statement(r, number, subscripts, lanes, out);
    r->blocks_used = mark;
}

void reference_evaluate(reference *r, int output, const coordinates *points, int count,
                        interval *out) {
    const int writer = kernel_writer(r->kernel, output, r->kernel->statement_count);
    for (int done = 0; done < count; done += MAX_LANES) {
        const int lanes = count - done < MAX_LANES ? count - done : MAX_LANES;
        evaluate_points(r, writer, points + done, lanes, out + done);
    }
}

typedef struct {
    reference *r;
    int statement;
    column *indices;
    coordinates at;
    run_visitor visit;
    void *context;
} tour;

static bool visit_from(tour *t, int level) {
    const statement *s = &t->r->kernel->statements[t->statement];
    const node_loop *l = &t->r->graph.definitions[t->statement].loops[level];
    const int dimension = statement_dimension(s, l->index);
    int64_t start = 0;
    int64_t end = 0;
    if (!evaluate_bounds(t->r, l, t->indices, &start, &end)) {
        return false;
    }
    const int64_t extent = t->r->layouts[s->array].extents[dimension];
    start = start > 0 ? start : 0;
    end = end < extent ? end : extent;
    if (level == s->loop_count - 1 && start < end) {
        t->at.at[dimension] = start;
        t->visit(t->context, &t->at, dimension, end - start);
        return true;
    }
    interval *value = evaluator_block(t->r);
    t->indices[l->index] = (column){.values = value};
    bool certain = true;
    for (int64_t at = start; at < end && certain; at++) {
        *value = interval_integer(at);
        t->at.at[dimension] = at;
        certain = visit_from(t, level + 1);
    }
    t->r->blocks_used--;
    return certain;
}

bool reference_writes_all(const reference *r, int output) {
    const int writer = kernel_writer(r->kernel, output, r->kernel->statement_count);
    return writer >= 0 && r->graph.definitions[writer].is_whole;
}

bool reference_visit_written(reference *r, int output, run_visitor visit, void *context) {
    tour t = {.r = r, .visit = visit, .context = context};
    t.statement = kernel_writer(r->kernel, output, r->kernel->statement_count);
    if (t.statement < 0 || r->layouts[output].count == 0) {
        return true;
    }
    if (r->layouts[output].rank == 0) {
        visit(context, &t.at, 0, 1);
        return true;
    }
    t.indices = evaluator_indices(r);
    const bool certain = visit_from(&t, 0);
    r->blocks_used--;
    return certain;
}

double reference_work(const reference *r) {
    return r->work;
}
