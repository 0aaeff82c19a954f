/* Reads: of the caller's arrays, and of what earlier statements define. */
#include "tuner/reference/history.h"
#include "tuner/reference/whole.h"

/* A read whose subscripts are in doubt takes in up to this many elements, and past that anything.
 */
enum { MAX_DOUBTFUL = 64, CACHE_WORK = 20 };

/* The subscript that the boundary word leads to, or -1 for none. */
static int64_t resolve(boundary word, int64_t at, int64_t extent) {
    if (at >= 0 && at < extent) {
        return at;
    }
    if (extent == 0 || word == BOUNDARY_NONE || word == BOUNDARY_PAD) {
        return -1;
    }
    if (word == BOUNDARY_CLAMP || extent == 1) {
        return at < 0 ? 0 : extent - 1;
    }
    const int64_t period = word == BOUNDARY_WRAP ? extent : 2 * (extent - 1);
    const int64_t phase = (at % period + period) % period;
    return phase < extent ? phase : period - phase;
}

/* Tries every value of the first subscript that is in doubt. */
static interval load_doubtful(reference *r, const node *n, const column *subscripts, int lane) {
    interval narrowed[MAX_RANK] = {0};
    column single[MAX_RANK];
    for (int d = 0; d < MAX_RANK; d++) {
        single[d] = (column){.values = &narrowed[d]};
    }
    int doubtful = 0;
    double choices = 1;
    for (int d = n->e->arg_count - 1; d >= 0; d--) {
        const interval *at = lane_of(subscripts[d], lane);
        narrowed[d] = *at;
        doubtful = at->first != at->last ? d : doubtful;
        choices *= (double)((uint64_t)at->last - (uint64_t)at->first) + 1;
    }
    if (choices > MAX_DOUBTFUL) {
        return interval_anything(n->e->type);
    }
    const interval range = narrowed[doubtful];
    interval all = {0};
    for (int64_t step = 0; step <= range.last - range.first; step++) {
        interval value = {0};
        narrowed[doubtful] = interval_integer(range.first + step);
        evaluate_load(r, n, single, 1, &value);
        all = step ? interval_hull(n->e->type, all, value) : value;
    }
    return all;
}

/* Finds the element that a lane reads. If there is not just one, it gives false and the value. */
static bool locate(reference *r, const node *n, const column *subscripts, int lane, coordinates *p,
                   interval *value) {
    const array *x = &r->kernel->arrays[n->e->id];
    const layout *l = &r->layouts[n->e->id];
    for (int d = 0; d < l->rank; d++) {
        const interval *at = lane_of(subscripts[d], lane);
        if (at->first != at->last) {
            *value = load_doubtful(r, n, subscripts, lane);
            return false;
        }
        p->at[d] = resolve(x->boundary, at->first, l->extents[d]);
        if (p->at[d] < 0) {
            *value = array_outside_value(x);
            return false;
        }
    }
    return true;
}

/* Whether the lanes are evenly spaced elements of the array; if so, which. */
static bool is_run(const layout *l, const column *subscripts, int lanes, int64_t *offset,
                   int64_t *step) {
    *offset = l->origin;
    *step = 0;
    for (int d = 0; d < l->rank; d++) {
        const column c = subscripts[d];
        const int64_t first = c.values->first;
        if ((c.step && !c.counts_up) || first != c.values->last || first < 0 ||
            first >= l->extents[d] - (c.step * (lanes - 1))) {
            return false;
        }
        *offset += first * l->strides[d];
        *step += c.step * l->strides[d];
    }
    return true;
}

static void load_memory(reference *r, const node *n, const column *subscripts, int lanes,
                        interval *out) {
    const layout *l = &r->layouts[n->e->id];
    r->work += lanes * 3 * (l->rank + 1);
    for (int i = 0; i < lanes; i++) {
        coordinates p = {0};
        if (locate(r, n, subscripts, i, &p, &out[i])) {
            elements_read(l->type, r->data[n->e->id], layout_offset(l, &p), 0, 1, &out[i]);
        }
    }
}

/* The lanes whose element is not remembered are computed as one batch. */
static void load_statement(reference *r, const node *n, const column *subscripts, int lanes,
                           interval *out) {
    const int rank = r->layouts[n->e->id].rank;
    const int mark = r->blocks_used;
    cache *stored = &r->stored[n->writer];
    interval *missing[MAX_RANK];
    column wanted[MAX_RANK];
    for (int d = 0; d < rank; d++) {
        missing[d] = evaluator_block(r);
        wanted[d] = (column){missing[d], subscripts[d].step, subscripts[d].counts_up};
    }
    interval *origins = evaluator_block(r); /* `first` is the lane, and `last` the key */
    int count = 0;
    for (int i = 0; i < lanes; i++) {
        coordinates p = {0};
        if (!locate(r, n, subscripts, i, &p, &out[i])) {
            continue;
        }
        uint64_t key = 0;
        for (int d = 0; d < rank; d++) {
            key = cache_key(key, p.at[d]);
        }
        const interval *known = cache_find(stored, key);
        if (known) {
            out[i] = *known;
            continue;
        }
        for (int d = 0; d < rank; d++) {
            missing[d][count] = interval_integer(p.at[d]);
            wanted[d].counts_up &= p.at[d] == missing[d][0].first + count;
        }
        origins[count++] = (interval){.first = i, .last = (int64_t)key};
    }
    interval *values = evaluator_block(r);
    if (count) {
        whole_count(r, n->writer, wanted, count, values);
    }
    for (int i = 0; i < count; i++) {
        out[origins[i].first] = values[i];
        cache_store(stored, (uint64_t)origins[i].last, &values[i]);
    }
    r->work += (lanes + (2 * count)) * CACHE_WORK;
    r->blocks_used = mark;
}

static void load_history(reference *r, const node *n, const column *subscripts, int lanes,
                         interval *out) {
    r->work += lanes * CACHE_WORK;
    for (int i = 0; i < lanes; i++) {
        coordinates p = {0};
        if (locate(r, n, subscripts, i, &p, &out[i])) {
            out[i] = history_read(r, n->writer, &p);
        }
    }
}

static void load_whole(reference *r, const node *n, const column *subscripts, int lanes,
                       interval *out) {
    const interval *values = r->wholes[n->writer].values;
    for (int i = 0; i < lanes; i++) {
        coordinates p = {0};
        if (locate(r, n, subscripts, i, &p, &out[i])) {
            out[i] = values[layout_offset(&r->layouts[n->e->id], &p)];
        }
    }
}

void evaluate_load(reference *r, const node *n, const column *subscripts, int lanes,
                   interval *out) {
    const layout *l = &r->layouts[n->e->id];
    int64_t offset = 0;
    int64_t step = 0;
    const bool run = is_run(l, subscripts, lanes, &offset, &step);
    const interval *kept = n->writer >= 0 ? whole_find(r, n->writer) : NULL;
    if (kept && run) {
        for (int i = 0; i < lanes; i++) {
            out[i] = kept[offset + (i * step)];
        }
    } else if (kept) {
        load_whole(r, n, subscripts, lanes, out);
    } else if (n->writer >= 0 && r->kernel->statements[n->writer].direction != DIRECTION_NONE) {
        load_history(r, n, subscripts, lanes, out);
    } else if (n->writer >= 0 && run && r->stored[n->writer].is_futile) {
        whole_count(r, n->writer, subscripts, lanes, out);
    } else if (n->writer >= 0) {
        load_statement(r, n, subscripts, lanes, out);
    } else if (run) {
        elements_read(l->type, r->data[n->e->id], offset, step, lanes, out);
    } else {
        load_memory(r, n, subscripts, lanes, out);
    }
}
