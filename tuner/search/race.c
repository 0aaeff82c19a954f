#include "tuner/search/race.h"

#include "tuner/search/track.h"

#include <math.h>

enum { MOST_RETRIALS = 16 };

/* Ratios to the best's time. */
static const double WINNING = 0.996;
static const double MOST_SWING = 1.6; /* that a busy spell is taken to explain */

static const effort SCREENING = {0.006, 1.5};
static const effort HEAT = {0.015, 3};
static const effort DUEL = {0.03, 4};

/* Times the entrants, of which the first is the best, interleaved. Gives the fastest one's place,
 * with its row of seconds, or -1 if timing was cut short. */
static int compare(track *t, trial *const *entrants, int count, effort e, const double **row) {
    const double *rows = track_time(t, entrants, count, e);
    if (!rows) {
        return -1;
    }
    track_set_pace(t, rows);
    int fastest = 0;
    *row = rows;
    for (int i = 1; i < count; i++) {
        rows += t->unit->work.shape_count;
        entrants[i]->seconds = track_rescale(t, rows);
        if (entrants[i]->seconds < entrants[fastest]->seconds) {
            fastest = i;
            *row = rows;
        }
    }
    return fastest;
}

static bool passes_quick_check(track *t, trial *candidate) {
    const unit *u = t->unit;
    /* The last of several shapes is the large one, which waits for the check before shipping. */
    problem p = track_problem(t, 0, u->work.shape_count > 1 ? u->work.shape_count - 1 : 1);
    program code = {1, &candidate->object, false};
    verdict result;
    if (!crew_verify(t->session->crew, t->scratch, &p, &code, CHECK_QUICK, 0, t->deadline, &result,
                     t->session->diag)) {
        return false;
    }
    if (result.outcome == OUTCOME_OK) {
        candidate->offer->passes++;
    } else if (result.outcome != OUTCOME_ABANDONED) {
        trial_fail(t->session, candidate, result);
    }
    return result.outcome == OUTCOME_OK;
}

/* On large arrays a check costs as much as timing many candidates, so only one that would become
 * the best is checked. */
static bool checks_only_winners(const unit *u) {
    return u->best && verifier_guards_timing(u->work.kernel, &u->work.shapes[0]);
}

/* Verifies a candidate and times it briefly, alone. */
static void screen(track *t, trial *candidate) {
    unit *u = t->unit;
    bool is_deferred = checks_only_winners(u);
    const double *row = is_deferred || passes_quick_check(t, candidate)
                            ? track_time(t, &candidate, 1, SCREENING)
                            : NULL;
    candidate->offer->passes += is_deferred && row;
    if (row && u->best) {
        candidate->seconds = track_rescale(t, row);
    } else if (row) {
        candidate->seconds = unit_mean(u, row);
        u->best = candidate;
        track_set_pace(t, row);
    }
}

/* How far behind the best a screened trial may seem, and still be timed beside it. A busy spell may
 * have begun since the best was timed; the longer the calls, the less of that is allowed for. */
static double benefit_of_doubt(const unit *u) {
    double swing = fmin(exp(u->unrest.swing), MOST_SWING);
    if (unit_seconds(u) < CHEAP_SECONDS) {
        return longest_call(u) < CHEAP_SECONDS ? 1.3 * swing : 1.15 * swing;
    }
    return longest_call(u) < COSTLY_SECONDS ? fmax(1.08, swing) : fmax(1.01, sqrt(swing));
}

/* A heat picks the challenger. Its time there is biased by the picking, so a duel decides. A
 * wide lead is no proof either: one calm moment in a busy spell gives it to whoever has the turn.
 */
static void challenge(track *t, trial *const *batch, int count) {
    unit *u = t->unit;
    bool costly = longest_call(u) > COSTLY_SECONDS;
    trial **entrants = ARENA_NEW(t->scratch, trial *, count + 1);
    int entrant_count = 0;
    entrants[entrant_count++] = u->best;
    for (int i = 0; i < count; i++) {
        if (batch[i] != u->best && batch[i]->seconds < u->best->seconds * benefit_of_doubt(u)) {
            entrants[entrant_count++] = batch[i];
        }
    }
    const double *row = NULL;
    int fastest = entrant_count > 1 ? compare(t, entrants, entrant_count, HEAT, &row) : 0;
    if (fastest <= 0) {
        return;
    }
    trial *pair[] = {u->best, entrants[fastest]};
    double lead = u->best->seconds / pair[1]->seconds;
    bool needs_duel = lead * WINNING > 1 && lead < MOST_SWING &&
                      (!costly || pair[1]->quickest > u->best->quickest);
    if (needs_duel && compare(t, pair, 2, DUEL, &row) != 1) {
        return;
    }
    if (pair[1]->seconds < u->best->seconds * WINNING &&
        (!checks_only_winners(u) || passes_quick_check(t, pair[1]))) {
        u->best = pair[1];
        track_set_pace(t, row);
    }
}

/* Whether its least time is longer than its rank would have it on a calm machine. */
static bool has_missed_calm(const unit *u, const trial *t) {
    return t != u->best && isfinite(t->quickest) &&
           t->quickest > CALM * unit_seconds(u) * t->seconds / u->best->seconds;
}

/* A busy spell does not slow all kernels alike, so those that were ranked in one are timed again
 * once it is over, the likeliest first. Gives their count. */
static int list_retrials(const unit *u, trial **retrials) {
    bool is_cheap = longest_call(u) < CHEAP_SECONDS;
    int count = 0;
    for (double last = 0; count < (is_cheap ? MOST_RETRIALS : 1);
         last = retrials[count++]->seconds) {
        double limit = u->best->seconds * (is_cheap ? 1.3 : 1.08);
        retrials[count] = NULL;
        for (int i = 0; i < u->trial_count; i++) {
            trial *one = u->trials[i];
            if (one->seconds > last && one->seconds < limit && has_missed_calm(u, one)) {
                retrials[count] = one;
                limit = one->seconds;
            }
        }
        if (!retrials[count]) {
            break;
        }
    }
    return count;
}

bool race_batch(session *s, unit *u, trial *const *batch, int count, double deadline) {
    track t = {s, u, arena_create(), deadline};
    trial **field = ARENA_NEW(t.scratch, trial *, count + MOST_RETRIALS);
    int field_count = 0;
    if (u->best && longest_call(u) < COSTLY_SECONDS) {
        /* This also wakes the cores and fills the caches after the compilers have run. */
        trial *best = u->best;
        const double *row = track_time(&t, &best, 1, SCREENING);
        if (row) {
            track_set_pace(&t, row);
            field_count = unit_mean(u, row) < CALM * best->quickest ? list_retrials(u, field) : 0;
        }
    }
    for (int i = 0; i < count && track_is_open(&t); i++) {
        screen(&t, batch[i]);
        field[field_count++] = batch[i];
    }
    if (u->best && track_is_open(&t)) {
        challenge(&t, field, field_count);
    }
    track_settle(&t, field, field_count);
    arena_destroy(t.scratch);
    return track_is_open(&t);
}
