#include "tuner/reference/whole.h"

#include <stdlib.h>

/* Fewer elements stay in the statement's cache, and more take too much memory. */
enum { FEWEST_ELEMENTS = 1 << 13, MOST_ELEMENTS = 1 << 21 };

/* For one element: about three statements of one operation each. */
static const double COSTLY_WORK = 20;

void whole_count(reference *r, int number, const column *subscripts, int lanes, interval *out) {
    const double before = r->work;
    evaluate_statement(r, number, subscripts, lanes, out);
    r->wholes[number].computed += lanes;
    r->wholes[number].is_costly = r->work - before >= COSTLY_WORK * lanes;
}

static void advance(coordinates *p, const layout *l) {
    for (int d = l->rank - 1; d >= 0 && ++p->at[d] == l->extents[d]; d--) {
        p->at[d] = 0;
    }
}

static void fill(reference *r, int number, const layout *l, interval *values) {
    coordinates next = {0};
    for (int64_t done = 0; done < l->count; done += MAX_LANES) {
        const int lanes = l->count - done < MAX_LANES ? (int)(l->count - done) : MAX_LANES;
        coordinates points[MAX_LANES];
        interval batch[MAX_LANES];
        for (int i = 0; i < lanes; i++, advance(&next, l)) {
            points[i] = next;
        }
        evaluate_points(r, number, points, lanes, batch);
        for (int i = 0; i < lanes; i++) {
            values[layout_offset(l, &points[i])] = batch[i];
        }
    }
}

/* The next link of a chain needs only the latest. */
static void drop_all_but(reference *r, const whole *spared) {
    for (whole *w = r->wholes; w < r->wholes + r->kernel->statement_count; w++) {
        if (w->values && w != spared) {
            free(w->values);
            *w = (whole){0};
        }
    }
}

const interval *whole_find(reference *r, int number) {
    whole *w = &r->wholes[number];
    const layout *l = &r->layouts[r->kernel->statements[number].array];
    if (w->values || r->is_piece || r->open_reductions == 0 || !w->is_costly ||
        w->computed < l->count || l->count < FEWEST_ELEMENTS || l->span > MOST_ELEMENTS) {
        return w->values;
    }
    drop_all_but(r, r->latest_whole);
    w->computed = 0;
    interval *values = malloc(sizeof(interval) * (size_t)l->span);
    if (values) {
        /* This costs no more than was spent before, and must not take from the sample's budget. */
        const double work = r->work;
        r->is_piece = true;
        fill(r, number, l, values);
        r->is_piece = false;
        r->work = work;
        w->values = values;
        r->latest_whole = w;
    }
    return values;
}

void whole_release(reference *r) {
    drop_all_but(r, NULL);
}
