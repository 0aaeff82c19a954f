/* Fourier transforms: a whole row is computed for its first element, and remembered. */
#include "tuner/reference/evaluator.h"
#include "tuner/reference/real.h"

enum { SPECTRA_BYTES = 128 << 20, BUTTERFLY_WORK = 2, FIND_WORK = 20 };

/* Roundings of the largest result that a fast transform may be off by: a constant, and a share for
 * each halving of the length. That result is at least the root of the terms' summed squares, which
 * is the scale of the errors of random terms; for a pure tone it is itself their scale. */
static const double FIXED_ROUNDINGS = 16, ROUNDINGS_A_LEVEL = 1.5;

/* How far the sums inside a transform may outgrow the sum of its terms' sizes. */
static const double HEADROOM = 16;

typedef struct {
    double error; /* of each part of each result; NaN if they may be anything */
    phasor values[];
} spectrum;

typedef struct {
    double size, doubt; /* summed over the terms; NaN if one may not be finite */
} totals;

static const fourier *plan_for(reference *r, int64_t length) {
    for (int i = 0; i < r->fourier_count; i++) {
        if (r->fouriers[i].length == length) {
            return &r->fouriers[i];
        }
    }
    ARENA_PUSH(r->arena, r->fouriers, r->fourier_count, fourier_prepare(r->arena, length));
    return &r->fouriers[r->fourier_count - 1];
}

static void note_terms(column terms, int lanes, int64_t part, phasor *values, totals *sums) {
    for (int i = 0; i < lanes; i++) {
        const interval term = *lane_of(terms, i);
        const double radius = real_is_finite(term) ? (term.high - term.low) / 2 : NAN;
        *(part ? &values[i].im : &values[i].re) = term.low + radius;
        sums->size += fabs(term.low + radius) + radius;
        sums->doubt += radius;
    }
}

static totals read_terms(reference *r, const node *n, column *indices, int64_t length,
                         phasor *values) {
    const int64_t parts = n->loops[TRANSFORM_PART].end->e->integer;
    totals sums = {0};
    for (int64_t batch = 0; batch / parts * MAX_LANES < length; batch++) {
        const int64_t first = batch / parts * MAX_LANES;
        const int lanes = length - first < MAX_LANES ? (int)(length - first) : MAX_LANES;
        const int mark = r->blocks_used;
        const interval part = interval_integer(batch % parts);
        interval *places = evaluator_block(r);
        for (int i = 0; i < lanes; i++) {
            places[i] = interval_integer(first + i);
        }
        indices[n->loops[TRANSFORM_TERM].index] = (column){places, 1, true};
        indices[n->loops[TRANSFORM_PART].index] = (column){.values = &part};
        const frame f = evaluator_frame(r, indices, lanes);
        note_terms(evaluate_node(r, n->args[0], &f), lanes, part.first, values + first, &sums);
        r->blocks_used = mark;
    }
    return sums;
}

static double error_of(const real_format *f, const phasor *values, int64_t length, totals sums) {
    if (!(sums.size < f->largest / HEADROOM)) {
        return NAN;
    }
    double peak = 0;
    for (int64_t k = 0; k < length; k++) {
        peak = fmax(peak, fabs(values[k].re) + fabs(values[k].im));
    }
    /* In double precision the reference errs as much as the kernel. */
    const double roundings =
        (FIXED_ROUNDINGS + (ROUNDINGS_A_LEVEL * log2((double)length))) * (f->is_single ? 1 : 2);
    const double underflow = sums.size > 0 ? (double)length * f->tiny : 0;
    return (roundings * ((f->unit * (peak + sums.doubt)) + underflow)) + sums.doubt;
}

/* Makes room by forgetting everything. A spectrum stays valid until the next is stored. */
static const spectrum *remember(reference *r, uint64_t key, const spectrum *row, size_t bytes) {
    if (!r->spectrum_arena || r->spectrum_bytes > SPECTRA_BYTES) {
        spectra_release(r);
        r->spectrum_arena = arena_create();
        r->spectra = (cache){.item_bytes = sizeof(spectrum *),
                             .max_capacity = SPECTRA_BYTES,
                             .spare_bytes = &r->spare_bytes};
    }
    const spectrum *kept = arena_copy(r->spectrum_arena, row, bytes);
    r->spectrum_bytes += bytes;
    cache_store(&r->spectra, key, (const void *)&kept);
    return kept;
}

static const spectrum *spectrum_at(reference *r, const node *n, column *indices, int64_t length) {
    uint64_t key = cache_key(cache_key(0, n->args[0]->number), length);
    for (int i = 0; i < n->free_count; i++) {
        if (node_uses(n->args[0], n->free[i])) {
            key = cache_key(key, indices[n->free[i]].values->first);
        }
    }
    const spectrum *const *known = (const spectrum *const *)cache_find(&r->spectra, key);
    if (known) {
        return *known;
    }
    arena *scratch = arena_create();
    const size_t bytes = sizeof(spectrum) + (sizeof(phasor) * (size_t)length);
    spectrum *row = (spectrum *)ARENA_NEW(scratch, phasor, length + 1);
    const totals sums = read_terms(r, n, indices, length, row->values);
    const fourier *plan = plan_for(r, length);
    fourier_run(plan, row->values);
    row->error = error_of(real_format_of(n->e->type), row->values, length, sums);
    r->work += BUTTERFLY_WORK * (double)plan->padded * log2((double)plan->padded);
    const spectrum *kept = remember(r, key, row, bytes);
    arena_destroy(scratch);
    return kept;
}

static interval transform_lane(reference *r, const node *n, column *indices) {
    int64_t first = 0;
    int64_t length = 0;
    int64_t frequency = 0;
    int64_t next = 0;
    evaluate_bounds(r, &n->loops[TRANSFORM_TERM], indices, &first, &length);
    evaluate_bounds(r, &n->loops[TRANSFORM_FREQUENCY], indices, &frequency, &next);
    if (frequency < 0 || frequency >= length) {
        return real_anything(); /* an element that the statement does not write */
    }
    const spectrum *row = spectrum_at(r, n, indices, length);
    if (isnan(row->error)) {
        return real_anything();
    }
    const phasor z = row->values[frequency];
    const double value = n->e->reduction == REDUCE_DFT_REAL ? z.re : z.im;
    const interval result = {.low = value - row->error, .high = value + row->error};
    return real_holds_zero(result) ? real_hull(result, real_zero_of_either_sign()) : result;
}

void evaluate_transform(reference *r, const node *n, const frame *f, int lanes, interval *out) {
    const int mark = r->blocks_used;
    column *indices = evaluator_indices(r);
    for (int lane = 0; lane < lanes; lane++) {
        for (int i = 0; i < n->free_count; i++) {
            indices[n->free[i]] = (column){.values = lane_of(f->indices[n->free[i]], lane)};
        }
        out[lane] = transform_lane(r, n, indices);
    }
    r->work += lanes * FIND_WORK;
    r->blocks_used = mark;
}

void spectra_release(reference *r) {
    if (r->spectrum_arena) {
        r->spare_bytes += r->spectra.capacity * (sizeof(uint64_t) + r->spectra.item_bytes);
        cache_release(&r->spectra);
        arena_destroy(r->spectrum_arena);
    }
    r->spectrum_bytes = 0;
}
