#include "tuner/search/news.h"

#include "tuner/search/finals.h"

#include <math.h>
#include <string.h>

/* The rank that met a failure has told the user of it. */
static void take_result(trial *t, const stored_trial *row, arena *lasting) {
    offer *o = t->offer;
    if (trial_failed(t)) {
        return;
    }
    if (row->verdict.outcome == OUTCOME_OK) {
        o->passes += !isfinite(t->seconds);
        t->seconds = row->seconds;
    } else {
        trial_mark_failed(lasting, t, row->verdict);
    }
}

/* Only a candidate that beat a best is ranked above it, so the least time is the team's best. */
static void take_best(session *s, arena *scratch, unit *u) {
    trial *fastest = u->best;
    stored_search row;
    const offer *o =
        store_search(s->store, scratch, u->key, &row) ? unit_offer(u, row.template_name) : NULL;
    trial *named = o ? unit_find(u, o, row.parameters) : NULL;
    if (named && isfinite(named->seconds) && row.seconds.count == u->work.shape_count &&
        (!fastest || named->seconds <= fastest->seconds)) {
        u->best = fastest = named;
        memcpy(u->pace, row.seconds.values, (size_t)row.seconds.count * sizeof(double));
    }
    for (int i = 0; fastest && i < u->trial_count; i++) {
        fastest = u->trials[i]->seconds < fastest->seconds ? u->trials[i] : fastest;
    }
    for (int i = 0; fastest && i < u->work.shape_count; i++) {
        u->pace[i] *= fastest->seconds / u->best->seconds;
    }
    u->best = fastest;
}

static bool is_queued(const search *h, const trial *t) {
    for (int i = 0; i < h->queue_count; i++) {
        if (h->queue[i] == t) {
            return true;
        }
    }
    return false;
}

/* A trial with the source of an earlier one was given its time, and was not tried. */
static bool is_copy(const stored_trial *rows, int which) {
    for (int i = 0; i < which && isfinite(rows[which].seconds); i++) {
        if (rows[i].seconds == rows[which].seconds) {
            return true;
        }
    }
    return false;
}

void search_catch_up(session *s, search *h) {
    unit *u = h->unit;
    arena *scratch = arena_create();
    const stored_trial *rows = NULL;
    int count = store_trials(s->store, scratch, u->key, &rows);
    h->tried = h->since_gain = 0;
    h->milestone = INFINITY;
    for (int i = 0; i < count; i++) {
        trial *t = unit_stored_trial(s, u, &rows[i]);
        if (t) {
            take_result(t, &rows[i], s->arena);
            bool is_new = i >= h->stored_before && !is_copy(rows, i);
            search_note_progress(h, is_new, is_new && !is_queued(h, t), t);
        }
    }
    take_best(s, scratch, u);
    arena_destroy(scratch);
    h->ending = search_find_ending(s, h);
}

bool search_build_finalists(session *s, const search *h, double deadline) {
    trial *finalists[FINALISTS];
    return !h->unit->best ||
           trials_build(s, finalists, finals_entrants(h->unit, false, finalists), deadline);
}
