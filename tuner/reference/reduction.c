/* Reductions: the points of their loops are gathered into batches, and the terms folded. */
#include "tuner/reference/evaluator.h"
#include "tuner/reference/fold.h"
#include "tuner/reference/real.h"
#include "tuner/reference/spread.h"

/* Rows of the innermost loop that are shorter than this share a batch. */
enum { LONG_ROW = 24, TERM_WORK = 3, START_WORK = 120, SORT_WORK = 10, LONG_SCATTER = 64 };

/* The first part in so many of a reduction tells whether the rest is worth several cores. */
enum { PROBED_PART = 64, PROBED_TERMS = 1 << 16, SPREAD_WORK = 1 << 18 };

/* One pass over one reduction's terms. */
typedef struct {
    reference *r;
    const node *n;
    fold fold;
    const interval *centre; /* if set, the terms are the squared distances from it */
    column *indices;        /* for bounds: one lane */
    column *batch;          /* for terms */
    interval *current;      /* by loop */
    int first_block;        /* this block and the next hold the gathered points, by loop */
    int gathered;
    buckets *sorting; /* if set, the terms are sorted into these, and not folded */
} pass;

static interval *points_of(const pass *p, int level) {
    return p->r->blocks[p->first_block + level];
}

static void sort_terms(pass *p, int lanes) {
    reference *r = p->r;
    const node *n = p->n;
    const int mark = r->blocks_used;
    const frame f = evaluator_frame(r, p->batch, lanes);
    column keys[MAX_RANK];
    column *indices = evaluator_indices(r);
    for (int i = 0; i < n->key_count; i++) {
        keys[i] = evaluate_node(r, n->keys[i].value, &f);
    }
    for (int l = 0; l < n->e->loop_count; l++) {
        indices[l] = p->batch[n->loops[l].index];
    }
    buckets_add(p->sorting, indices, keys, n->key_count, lanes);
    r->work += lanes * SORT_WORK;
    r->blocks_used = mark;
}

static void add_terms(pass *p, int lanes) {
    if (p->sorting) {
        sort_terms(p, lanes);
        return;
    }
    reference *r = p->r;
    const int mark = r->blocks_used;
    const frame f = evaluator_frame(r, p->batch, lanes);
    column terms = evaluate_node(r, p->n->args[0], &f);
    if (p->centre) {
        const real_format *format = real_format_of(p->fold.type);
        interval *squares = evaluator_block(r);
        for (int i = 0; i < lanes; i++) {
            squares[i] = real_square(format, real_subtract(format, *lane_of(terms, i), *p->centre));
        }
        terms = (column){.values = squares, .step = 1};
        r->work += lanes * 6 * TERM_WORK;
    }
    fold_add(&p->fold, terms, p->batch[p->n->loops[p->n->e->loop_count - 1].index], lanes);
    r->work += lanes * TERM_WORK;
    r->blocks_used = mark;
}

static void flush(pass *p) {
    if (p->gathered) {
        for (int l = 0; l < p->n->e->loop_count; l++) {
            p->batch[p->n->loops[l].index] = (column){.values = points_of(p, l), .step = 1};
        }
        add_terms(p, p->gathered);
        p->gathered = 0;
    }
}

static void add_row(pass *p, int64_t start, int64_t end) {
    const int inner = p->n->e->loop_count - 1;
    interval *places = points_of(p, inner);
    for (int l = 0; l < inner; l++) {
        p->batch[p->n->loops[l].index] = (column){.values = &p->current[l]};
    }
    p->batch[p->n->loops[inner].index] = (column){places, 1, true};
    while (start < end) {
        const int lanes = end - start < MAX_LANES ? (int)(end - start) : MAX_LANES;
        for (int i = 0; i < lanes; i++) {
            places[i] = interval_integer(start++);
        }
        add_terms(p, lanes);
    }
}

static void gather_point(pass *p) {
    for (int l = 0; l < p->n->e->loop_count; l++) {
        points_of(p, l)[p->gathered] = interval_integer(p->current[l].first);
    }
    p->r->work += 2 * p->n->e->loop_count;
    if (++p->gathered == MAX_LANES) {
        flush(p);
    }
}

static bool walk(pass *p, int level);

static bool walk_range(pass *p, int level, int64_t start, int64_t end) {
    if (level == p->n->e->loop_count - 1 && (level == 0 || end - start >= LONG_ROW)) {
        flush(p);
        add_row(p, start, end);
        return true;
    }
    for (int64_t at = start; at < end; at++) {
        p->current[level] = interval_integer(at);
        if (!walk(p, level + 1)) {
            return false;
        }
    }
    return true;
}

/* False if a bound is in doubt. */
static bool walk(pass *p, int level) {
    int64_t start = 0;
    int64_t end = 0;
    if (level == p->n->e->loop_count) {
        gather_point(p);
        return true;
    }
    return evaluate_bounds(p->r, &p->n->loops[level], p->indices, &start, &end) &&
           walk_range(p, level, start, end);
}

/* Its blocks stay taken, and the free indices are still to be set. */
static pass pass_open(reference *r, const node *n) {
    pass p = {.r = r, .n = n};
    p.indices = evaluator_indices(r);
    p.batch = evaluator_indices(r);
    p.current = evaluator_block(r);
    p.first_block = r->blocks_used;
    for (int l = 0; l < n->e->loop_count; l++) {
        evaluator_block(r);
        p.indices[n->loops[l].index] = (column){.values = &p.current[l]};
    }
    return p;
}

static void set_free_indices(pass *p, const column *indices, int lane) {
    for (int i = 0; i < p->n->free_count; i++) {
        const int index = p->n->free[i];
        p->indices[index] = p->batch[index] = (column){.values = lane_of(indices[index], lane)};
    }
}

static bool fold_piece(const void *context, reference *own, int64_t start, int64_t end,
                       fold *part) {
    const pass *whole = context;
    pass p = pass_open(own, own->graph.nodes[whole->n->number]);
    set_free_indices(&p, whole->indices, 0);
    p.centre = whole->centre;
    p.fold = *part;
    const bool certain = walk_range(&p, 0, start, end);
    flush(&p);
    *part = p.fold;
    return certain;
}

/* As `walk` from the top, but on all cores if that is long. */
static bool walk_all(pass *p) {
    int64_t start = 0;
    int64_t end = 0;
    if (!evaluate_bounds(p->r, &p->n->loops[0], p->indices, &start, &end)) {
        return false;
    }
    if (p->r->is_piece || !fold_can_merge(&p->fold) || end <= start ||
        (p->n->e->loop_count == 1 && end - start < PROBED_TERMS)) {
        return walk_range(p, 0, start, end);
    }
    const int64_t rest = start + ((end - start) / PROBED_PART);
    const double before = p->r->work;
    if (!walk_range(p, 0, start, rest)) {
        return false;
    }
    return p->r->work - before < SPREAD_WORK
               ? walk_range(p, 0, rest, end)
               : spread_fold(p->r, &p->fold, rest, end, fold_piece, p);
}

static bool steers_terms(const node *n, int index) {
    bool steers = false;
    for (int i = 0; i < n->key_count; i++) {
        steers |= node_uses(n->keys[i].value, index);
    }
    for (int l = 0; l < n->e->loop_count; l++) {
        steers |= node_uses(n->loops[l].start, index) || node_uses(n->loops[l].end, index);
    }
    return steers;
}

/* NULL if every term is to be tried. Short scatters are, so that their keys are checked too. */
static const buckets *sorted_terms(pass *p) {
    reference *r = p->r;
    const node *n = p->n;
    uint64_t key = 0;
    for (int i = 0; i < n->free_count; i++) {
        if (steers_terms(n, n->free[i])) {
            key = cache_key(key, p->indices[n->free[i]].values->first);
        }
    }
    const buckets *const *known =
        (const buckets *const *)cache_find(&r->states[n->number].sorted, key);
    if (known) {
        return *known;
    }
    buckets *made = p->sorting = ARENA_NEW(r->arena, buckets, 1);
    made->width = n->e->loop_count;
    const bool certain = walk(p, 0);
    flush(p);
    p->sorting = NULL;
    if (certain && made->count >= LONG_SCATTER && buckets_close(made)) {
        ARENA_PUSH(r->arena, r->sortings, r->sorting_count, made);
    } else {
        buckets_release(made);
        made = NULL;
    }
    cache_store(&r->states[n->number].sorted, key, (const void *)&made);
    return made;
}

static void gather_sorted(void *context, const int64_t *indices) {
    pass *p = context;
    for (int l = 0; l < p->n->e->loop_count; l++) {
        p->current[l] = interval_integer(indices[l]);
    }
    p->r->work += SORT_WORK;
    gather_point(p);
}

/* Walks only the terms of a scatter that may count. False if it is none, or a short one. */
static bool walk_bucket(pass *p) {
    const buckets *sorted = p->n->key_count ? sorted_terms(p) : NULL;
    if (!sorted) {
        return false;
    }
    column keys[MAX_RANK];
    for (int i = 0; i < p->n->key_count; i++) {
        keys[i] = p->indices[p->n->keys[i].index];
    }
    buckets_visit(sorted, keys, p->n->key_count, gather_sorted, p);
    return true;
}

static interval fold_all(pass *p) {
    const expr *e = p->n->e;
    p->fold = fold_start(e->reduction, e->args[0]->type);
    p->gathered = 0;
    if (!walk_bucket(p) && !walk_all(p)) {
        return interval_anything(e->type);
    }
    flush(p);
    return fold_result(&p->fold, &p->r->kernel->numerics);
}

/* Goes on from the nearest fold that an earlier element of the same row left behind. */
static interval fold_running(pass *p) {
    const node *n = p->n;
    cache *saved = &p->r->states[n->number].cache;
    int64_t start = 0;
    int64_t end = 0;
    if (!evaluate_bounds(p->r, &n->loops[0], p->indices, &start, &end)) {
        return interval_anything(n->e->type);
    }
    uint64_t row = cache_key(0, start);
    for (int i = 0; i < n->free_count; i++) {
        if (node_uses(n->args[0], n->free[i])) {
            row = cache_key(row, p->indices[n->free[i]].values->first);
        }
    }
    const int64_t batches = end > start ? (end - start) / MAX_LANES : 0;
    int64_t done = batches;
    const fold *known = NULL;
    for (; done > 0; done--) {
        known = cache_find(saved, cache_key(row, done));
        if (known) {
            break;
        }
    }
    p->fold = known ? *known : fold_start(REDUCE_SUM, n->e->type);
    for (; done < batches; done++) {
        add_row(p, start + (done * MAX_LANES), start + ((done + 1) * MAX_LANES));
        cache_store(saved, cache_key(row, done + 1), &p->fold);
    }
    add_row(p, start + (batches * MAX_LANES), end);
    return fold_result(&p->fold, &p->r->kernel->numerics);
}

static interval fold_variance(pass *p) {
    const interval mean = fold_all(p);
    p->centre = &mean;
    const interval variance = fold_all(p);
    p->centre = NULL;
    return variance;
}

static interval reduce_lane(pass *p) {
    const node *n = p->n;
    if (n->e->reduction == REDUCE_CUMSUM) {
        return fold_running(p);
    }
    cache *results = &p->r->states[n->number].cache;
    uint64_t key = 0;
    for (int i = 0; i < n->free_count; i++) {
        key = cache_key(key, p->indices[n->free[i]].values->first);
    }
    const interval *known = cache_find(results, key);
    if (known) {
        return *known;
    }
    const interval result = n->e->reduction == REDUCE_VAR ? fold_variance(p) : fold_all(p);
    cache_store(results, key, &result);
    return result;
}

void evaluate_reduction(reference *r, const node *n, const frame *f, int lanes, interval *out) {
    const int mark = r->blocks_used;
    pass p = pass_open(r, n);
    r->open_reductions++;
    for (int lane = 0; lane < lanes; lane++) {
        set_free_indices(&p, f->indices, lane);
        out[lane] = reduce_lane(&p);
    }
    r->open_reductions--;
    r->work += lanes * START_WORK;
    r->blocks_used = mark;
}
