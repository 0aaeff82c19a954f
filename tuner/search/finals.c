#include "tuner/search/finals.h"

#include "base/clock.h"
#include "tuner/search/track.h"

#include <math.h>

enum { FEW_FINALISTS = 5, CALM_ROUNDS = 4, CALM_LONG_ROUNDS = 2, MOST_ROUNDS = 200 };

static const effort ROUND = {0.015, 3};

/* How far behind the best a trial may rank and still enter, on a steady machine and at most. */
static const double NEAR = 1.04;
static const double FAR = 1.2;

/* Of a kernel's budget, the most that is spent waiting for calm. */
static const double WAITING_SHARE = 0.1;

typedef struct {
    trial *trial;
    double least, second; /* of its times in the rounds so far */
    const double *row;    /* of the least */
} finalist;

static bool has_long_calls(const unit *u) {
    return longest_call(u) > CHEAP_SECONDS;
}

static int calm_rounds_wanted(const unit *u) {
    return has_long_calls(u) ? CALM_LONG_ROUNDS : CALM_ROUNDS;
}

/* Trials of one time are one program, and count once. */
static bool is_entered(trial *const *entrants, int count, const trial *t) {
    for (int i = 0; i < count; i++) {
        if (entrants[i]->seconds == t->seconds) {
            return true;
        }
    }
    return false;
}

/* Places go in turn by the least time ever seen, which brings back a best that was deposed in a
 * busy spell, and by rank, which serves a trial that has never met a calm one. */
int finals_entrants(const unit *u, bool built_only, trial *entrants[FINALISTS]) {
    int count = 0;
    entrants[count++] = u->best;
    double reach = fmin(NEAR * exp(u->unrest.swing / 2), FAR);
    int places = has_long_calls(u) ? FEW_FINALISTS : FINALISTS;
    for (int turn = 0; turn < 2 * places && count < places; turn++) {
        bool by_rank = turn % 2;
        double limit = by_rank ? reach * u->best->seconds : NEAR * unit_seconds(u);
        trial *next = NULL;
        for (int i = 0; i < u->trial_count; i++) {
            trial *one = u->trials[i];
            double seconds = by_rank ? one->seconds : one->quickest;
            if (seconds < limit && isfinite(one->seconds) &&
                (one->object.code.data || !built_only) && !is_entered(entrants, count, one)) {
                next = one;
                limit = seconds;
            }
        }
        if (next) {
            entrants[count++] = next;
        }
    }
    return count;
}

double finals_seconds(const session *s, const unit *u) {
    if (!u->best) {
        return 0;
    }
    double each = 0;
    for (int i = 0; i < u->work.shape_count; i++) {
        each += effort_seconds(ROUND, u->pace[i]) + u->pace[i];
    }
    trial *entrants[FINALISTS];
    double waiting = exp(u->unrest.swing) > CALM ? WAITING_SHARE * s->kernel_budget / 2 : 0;
    return (finals_entrants(u, true, entrants) * calm_rounds_wanted(u) * each) + waiting;
}

/* One lucky round is not enough. */
static double score(const finalist *f) {
    return isfinite(f->second) ? (f->least + fmin(f->second, CALM * f->least)) / 2 : f->least;
}

/* Gives whether the round was calm: whether most entrants were about as fast as ever, and one of
 * them as fast as any. */
static bool note_round(const unit *u, finalist *field, int count, const double *rows) {
    double fastest = INFINITY;
    double record = INFINITY;
    int at_ease = 0;
    for (finalist *f = field; f < field + count; f++, rows += u->work.shape_count) {
        double seconds = unit_mean(u, rows);
        f->row = seconds < f->least ? rows : f->row;
        f->second = fmin(f->second, fmax(f->least, seconds));
        f->least = fmin(f->least, seconds);
        fastest = fmin(fastest, seconds);
        record = fmin(record, f->trial->quickest);
        at_ease += seconds <= CALM * f->trial->quickest;
    }
    return fastest <= CALM * record && 4 * at_ease >= 3 * count;
}

static void crown(track *t, const finalist *field, int count) {
    unit *u = t->unit;
    const finalist *winner = field;
    for (const finalist *f = field; f < field + count; f++) {
        winner = score(f) < score(winner) ? f : winner;
    }
    /* A cluster takes the least time for the best, so the scale must not rise. */
    double scale = u->best->seconds / score(field);
    for (const finalist *f = field + 1; f < field + count; f++) {
        f->trial->seconds = scale * score(f);
    }
    u->best = winner->trial;
    track_set_pace(t, winner->row);
}

bool finals_run(session *s, unit *u, double deadline) {
    if (!u->best || !u->best->object.code.data) {
        return true;
    }
    track t = {s, u, arena_create(), deadline};
    trial *entrants[FINALISTS];
    int count = finals_entrants(u, true, entrants);
    finalist field[FINALISTS] = {0};
    for (int i = 0; i < count; i++) {
        field[i] = (finalist){entrants[i], INFINITY, INFINITY, NULL};
    }
    int wanted = calm_rounds_wanted(u);
    double patience = clock_seconds() + (WAITING_SHARE * s->kernel_budget);
    int calm = 0;
    for (int round = 0;
         calm < wanted && round < MOST_ROUNDS && (round < wanted || clock_seconds() < patience);
         round++) {
        const double *rows = track_time(&t, entrants, count, ROUND);
        if (!rows) {
            break;
        }
        calm += note_round(u, field, count, rows);
    }
    /* Rounds that all fell in a spell say less than the timings from before it. */
    for (int i = 0; i < count && calm == 0 && u->unrest.calm_returns; i++) {
        field[i].least = field[i].second = entrants[i]->quickest;
    }
    if (field[0].row && u->best) {
        crown(&t, field, count);
        track_settle(&t, entrants, count);
    }
    arena_destroy(t.scratch);
    return track_is_open(&t);
}
