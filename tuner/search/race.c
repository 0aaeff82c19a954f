#include "tuner/search/race.h"

#include <math.h>
#include <string.h>

/* Ratios to the best's time. */
static const double CLEAR_LOSS = 1.35; /* timing stops early */
static const double HOPELESS = 2;      /* the other shapes are not timed at all */
static const double CLEAR_LEAD = 1.10; /* needs no second win */
static const double WINNING = 0.996;

/* Cheap calls cost little to time again beside compiling. Costly ones are repeated only where the
 * answer could change the best. */
static const double CHEAP_SECONDS = 1e-3;
static const double COSTLY_SECONDS = 0.03;

/* How long each entrant is timed at each shape: whichever of the two is longer. */
typedef struct {
    double seconds;
    double calls;
} effort;

static const effort SCREENING = {0.006, 1.5};
static const effort HEAT = {0.015, 3};
static const effort DUEL = {0.03, 4};
static const effort FINALS = {0.06, 7};

typedef struct {
    session *session;
    unit *unit;
    arena *scratch;
    double deadline;
} track;

static double effort_seconds(effort e, double call_seconds) {
    return fmax(e.seconds, e.calls * call_seconds);
}

static double longest_call(const unit *u) {
    double longest = 0;
    for (int i = 0; i < u->work.shape_count; i++) {
        longest = fmax(longest, u->pace[i]);
    }
    return longest;
}

static problem problem_of(const track *t, int first_shape, int shape_count) {
    const workload *work = &t->unit->work;
    return (problem){work->kernel, shape_count, work->shapes + first_shape, work->threads};
}

static bool going(const track *t) {
    return !t->session->diag->fault;
}

/* Seconds a call for each entrant at one shape, or NULL if timing was cut short. */
static const timing *time_shape(track *t, trial *const *entrants, int count, int which, effort e) {
    const unit *u = t->unit;
    program *codes = ARENA_NEW(t->scratch, program, count);
    for (int i = 0; i < count; i++) {
        codes[i] = (program){1, &entrants[i]->object, false};
    }
    problem p = problem_of(t, which, 1);
    double give_up = u->best && entrants[0] != u->best ? u->pace[which] * CLEAR_LOSS : INFINITY;
    timing *timings = ARENA_NEW(t->scratch, timing, count);
    verdict result;
    if (!going(t) ||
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

/* A row of seconds for each entrant, with a column for each shape; or NULL. */
static double *time_all(track *t, trial *const *entrants, int count, effort e) {
    const unit *u = t->unit;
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
    return rows;
}

static void set_pace(unit *u, const double *row) {
    memcpy(u->pace, row, (size_t)u->work.shape_count * sizeof *row);
}

static double rescale(const unit *u, const double *row) {
    return u->best->seconds * unit_mean(u, row) / unit_seconds(u);
}

/* Times the entrants, of which the first is the best, interleaved. Gives the fastest one's place,
 * with its row of seconds, or -1 if timing was cut short. */
static int compare(track *t, trial *const *entrants, int count, effort e, const double **row) {
    const double *rows = time_all(t, entrants, count, e);
    if (!rows) {
        return -1;
    }
    set_pace(t->unit, rows);
    int fastest = 0;
    *row = rows;
    for (int i = 1; i < count; i++) {
        rows += t->unit->work.shape_count;
        entrants[i]->seconds = rescale(t->unit, rows);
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
    problem p = problem_of(t, 0, u->work.shape_count > 1 ? u->work.shape_count - 1 : 1);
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
                            ? time_all(t, &candidate, 1, SCREENING)
                            : NULL;
    candidate->offer->passes += is_deferred && row;
    if (row && u->best) {
        candidate->seconds = rescale(u, row);
    } else if (row) {
        candidate->seconds = unit_mean(u, row);
        u->best = candidate;
        set_pace(u, row);
    }
}

/* How far behind the best a screened trial may seem, and still be timed beside it. */
static double benefit_of_doubt(const unit *u) {
    if (unit_seconds(u) < CHEAP_SECONDS) {
        return longest_call(u) < CHEAP_SECONDS ? 1.3 : 1.15;
    }
    return longest_call(u) < COSTLY_SECONDS ? 1.08 : 1.01;
}

/* A heat picks the challenger. Its time there is biased by the picking, so a duel decides. */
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
    if (lead * WINNING > 1 && lead < CLEAR_LEAD && !costly &&
        compare(t, pair, 2, DUEL, &row) != 1) {
        return;
    }
    if (pair[1]->seconds < u->best->seconds * WINNING &&
        (!checks_only_winners(u) || passes_quick_check(t, pair[1]))) {
        u->best = pair[1];
        set_pace(u, row);
    }
}

/* No trial may rank above the best without having beaten it. */
static void settle(track *t, trial *const *trials, int count) {
    const trial *best = t->unit->best;
    for (int i = 0; best && i < count; i++) {
        trial *one = trials[i];
        if (one != best && one->seconds <= best->seconds) {
            one->seconds = best->seconds * (1 + (1e-4 * (i + 1)));
        }
        if (isfinite(one->seconds)) {
            trial_save(t->session, one);
        }
    }
}

bool race_batch(session *s, unit *u, trial *const *batch, int count, double deadline) {
    track t = {s, u, arena_create(), deadline};
    if (u->best && longest_call(u) < COSTLY_SECONDS) {
        /* This also wakes the cores and fills the caches after the compilers have run. */
        trial *best = u->best;
        const double *row = time_all(&t, &best, 1, SCREENING);
        if (row) {
            set_pace(u, row);
        }
    }
    for (int i = 0; i < count && going(&t); i++) {
        screen(&t, batch[i]);
    }
    if (u->best && going(&t)) {
        challenge(&t, batch, count);
    }
    settle(&t, batch, count);
    arena_destroy(t.scratch);
    return going(&t);
}

/* Trials of one time are one program, and count once. */
int race_finalists(const unit *u, bool built_only, trial *finalists[FINALISTS]) {
    int count = 0;
    finalists[count++] = u->best;
    while (count < FINALISTS) {
        trial *next = NULL;
        for (int i = 0; i < u->trial_count; i++) {
            trial *one = u->trials[i];
            if ((one->object.code.data || !built_only) &&
                one->seconds > finalists[count - 1]->seconds &&
                one->seconds < (next ? next->seconds : u->best->seconds * 1.04)) {
                next = one;
            }
        }
        if (!next) {
            break;
        }
        finalists[count++] = next;
    }
    return count;
}

double race_finals_seconds(const unit *u) {
    if (!u->best) {
        return 0;
    }
    trial *finalists[FINALISTS];
    double each = 0;
    for (int i = 0; i < u->work.shape_count; i++) {
        each += effort_seconds(FINALS, u->pace[i]) + u->pace[i];
    }
    return race_finalists(u, true, finalists) * each;
}

bool race_finals(session *s, unit *u, double deadline) {
    if (!u->best || !u->best->object.code.data) {
        return true;
    }
    track t = {s, u, arena_create(), deadline};
    trial *finalists[FINALISTS];
    int count = race_finalists(u, true, finalists);
    const double *row = NULL;
    int winner = compare(&t, finalists, count, FINALS, &row);
    if (winner >= 0) {
        u->best = finalists[winner];
        set_pace(u, row);
        settle(&t, finalists, count);
    }
    arena_destroy(t.scratch);
    return going(&t);
}
