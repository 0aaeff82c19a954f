#include "tuner/search/track.h"

#include <math.h>
#include <string.h>

/* Ratios to the best's time. */
static const double CLEAR_LOSS = 1.35; /* timing stops early */
static const double HOPELESS = 2;      /* the other shapes are not timed at all */
static const double TIE = 1e-4;        /* beyond 1: how far behind it an equal is ranked */

double effort_seconds(effort e, double call_seconds) {
    return fmax(e.seconds, e.calls * call_seconds);
}

double longest_call(const unit *u) {
    double longest = 0;
    for (int i = 0; i < u->work.shape_count; i++) {
        longest = fmax(longest, u->pace[i]);
    }
    return longest;
}

problem track_problem(const track *t, int first_shape, int shape_count) {
    const workload *work = &t->unit->work;
    return (problem){work->kernel, shape_count, work->shapes + first_shape, work->threads};
}

bool track_is_open(const track *t) {
    return !t->session->diag->fault;
}

/* Seconds a call for each entrant at one shape, or NULL if timing was cut short. */
static const timing *time_shape(track *t, trial *const *entrants, int count, int which, effort e) {
    const unit *u = t->unit;
    program *codes = ARENA_NEW(t->scratch, program, count);
    for (int i = 0; i < count; i++) {
        codes[i] = (program){1, &entrants[i]->object, false};
    }
    problem p = track_problem(t, which, 1);
    double give_up = u->best && entrants[0] != u->best ? u->pace[which] * CLEAR_LOSS : INFINITY;
    timing *timings = ARENA_NEW(t->scratch, timing, count);
    verdict result;
    if (!track_is_open(t) ||
        !crew_time(t->session->crew, t->scratch, &p, codes, count,
                   count * effort_seconds(e, u->pace[which]), count == 1 ? &give_up : NULL,
                   t->deadline, timings, &result, t->session->diag)) {
        return NULL;
    }
    if (count == 1 && result.outcome != OUTCOME_OK && result.outcome != OUTCOME_ABANDONED) {
        trial_fail(t->session, entrants[0], result);
    }
    return result.outcome == OUTCOME_OK ? timings : NULL;
}

/* `ratio` is a time of the best over its least so far. */
static void note_unrest(unrest *seen, double ratio) {
    seen->swing = fmax(seen->swing, fabs(log(ratio)));
    seen->calm_returns = seen->calm_returns || (seen->was_slow && ratio <= CALM);
    seen->was_slow = ratio > CALM;
}

const double *track_time(track *t, trial *const *entrants, int count, effort e) {
    unit *u = t->unit;
    int shapes = u->work.shape_count;
    double *rows = ARENA_NEW(t->scratch, double, count *shapes);
    for (int which = 0; which < shapes; which++) {
        if (which > 0 && count == 1 && u->best && entrants[0] != u->best &&
            rows[which - 1] > HOPELESS * u->pace[which - 1]) {
            rows[which] = u->pace[which] * rows[which - 1] / u->pace[which - 1];
            continue;
        }
        const timing *timings = time_shape(t, entrants, count, which, e);
        if (!timings) {
            return NULL;
        }
        for (int i = 0; i < count; i++) {
            rows[(i * shapes) + which] = fmax(timings[i].typical, 1e-10);
        }
    }
    const double *row = rows;
    for (int i = 0; i < count; i++, row += shapes) {
        double seconds = unit_mean(u, row);
        double least = entrants[i]->quickest;
        entrants[i]->quickest = fmin(least, seconds);
        if (entrants[i] == u->best && isfinite(least)) {
            note_unrest(&u->unrest, seconds / least);
        }
    }
    return rows;
}

void track_set_pace(track *t, const double *row) {
    memcpy(t->unit->pace, row, (size_t)t->unit->work.shape_count * sizeof *row);
}

double track_rescale(const track *t, const double *row) {
    const unit *u = t->unit;
    return u->best->seconds * unit_mean(u, row) / unit_mean(u, u->pace);
}

/* Changes the seconds by less than a part in ten million, and not again if it is repeated. */
static void sign_seconds(trial *one) {
    const uint64_t last_bits = (1U << 28) - 1;
    uint64_t signature = 0;
    for (const char *digit = one->key.hex; *digit; digit++) {
        signature = hash_mix(signature, (uint64_t)*digit);
    }
    uint64_t bits;
    memcpy(&bits, &one->seconds, sizeof bits);
    bits = (bits & ~last_bits) | (signature & last_bits);
    memcpy(&one->seconds, &bits, sizeof bits);
}

void track_settle(track *t, trial *const *trials, int count) {
    const trial *best = t->unit->best;
    for (int i = 0; best && i < count; i++) {
        trial *one = trials[i];
        if (one != best && one->seconds <= best->seconds * (1 + TIE)) {
            one->seconds = best->seconds * (1 + (TIE * (i + 1)));
        }
        if (isfinite(one->seconds)) {
            sign_seconds(one);
            trial_save(t->session, one);
        }
    }
}
