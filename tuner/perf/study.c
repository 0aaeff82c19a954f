#include "tuner/perf/study.h"

#include "base/clock.h"
#include "runtime/runtime.h"
#include "tuner/verify/verify.h"

#include <math.h>

static const double RISK = 0.05;

/* A comparison is judged after ROUNDS, and again after twice and four times as many. */
enum { ROUNDS = 24, LOOKS = 3, MOST_ROUNDS = ROUNDS << (LOOKS - 1) };

/* The rounds of one case. Its entrants are the baseline, if there is one, and then the library. */
typedef struct {
    study *study;
    arena *arena;
    int count, rounds;
    specimen *specimens[MAX_ENTRANTS];
    verifier *data;
    round_plan plan;
    round_result *latest;
    double spent;
    double seconds[MAX_ENTRANTS][MOST_ROUNDS];
} contest;

static bool contest_open(contest *t, study *s, const perf_case *c, diag *d) {
    *t = (contest){.study = s, .arena = arena_create(), .count = s->baseline ? 2 : 1};
    t->specimens[0] = s->baseline;
    t->specimens[t->count - 1] = s->library;
    t->latest = ARENA_NEW(t->arena, round_result, 1);
    t->plan = (round_plan){.entrant_count = t->count,
                           .shape = c->shape,
                           .is_cold = c->is_cold,
                           .cache_bytes = (size_t)s->machine.l3_bytes,
                           .seconds = s->seconds / ROUNDS};
    for (int i = 0; i < t->count; i++) {
        const specimen *from = t->specimens[i];
        const kernel *k = description_find(&from->description, c->kernel->name)->kernel;
        entrant *e = &t->plan.entrants[i];
        *e = (entrant){.path = from->path, .kernel = k, .threads = c->threads};
        if (!caller_open(t->arena, k, from->clang, from->host, &e->caller, d)) {
            return false;
        }
    }
    t->data = verifier_create(c->kernel, &c->shape, d);
    t->plan.arrays = t->data ? verifier_timing_arrays(t->data) : NULL;
    return t->plan.arrays || diag_fail(d, FAULT_ENVIRONMENT, "not enough memory for the arrays");
}

static void contest_close(contest *t) {
    for (int i = 0; i < t->count; i++) {
        caller_close(&t->plan.entrants[i].caller);
    }
    verifier_destroy(t->data);
    arena_destroy(t->arena);
}

static bool play_round(contest *t, diag *d) {
    for (int i = 0; i < t->count; i++) {
        if (!specimen_image(t->specimens[i], t->rounds, &t->plan.entrants[i].image, d)) {
            return false;
        }
    }
    t->plan.seed = rng_next(&t->study->random);
    double start = clock_seconds();
    if (!round_run(&t->plan, t->latest, d)) {
        return false;
    }
    t->spent += clock_seconds() - start;
    for (int i = 0; i < t->count; i++) {
        t->seconds[i][t->rounds] = t->latest->seconds[i];
    }
    t->rounds++;
    return true;
}

/* Where calls are long, there are only as many rounds as the statistics need. */
static bool wants_round(const contest *t, double risk, int look) {
    bool has_time = t->spent < 1.5 * t->study->seconds * (1 << look);
    return t->rounds < ROUNDS << look && (has_time || t->rounds < values_needed(risk) << look);
}

static showing showing_of(contest *t, int who) {
    const entrant *e = &t->plan.entrants[who];
    int tuned = description_find(&t->specimens[who]->description, e->kernel->name)->threads;
    return (showing){e->threads ? e->threads : copt_thread_count(tuned),
                     arena_strdup(t->study->arena, t->latest->variants[who]),
                     median(t->seconds[who], t->rounds)};
}

static bool measure(contest *t, measurement *m, diag *d) {
    double *samples = ARENA_NEW(t->arena, double, (size_t)ROUNDS *ROUND_SAMPLES);
    const round_result *r = t->latest;
    *m = (measurement){0};
    t->plan.counts_events = true;
    while (wants_round(t, RISK, 0)) {
        if (!play_round(t, d)) {
            return false;
        }
        for (int i = 0; i < r->sample_count; i++) {
            samples[m->samples++] = r->samples[i];
        }
        for (int i = 0; i < EVENT_COUNT; i++) {
            m->event_counts[i] += (r->event_counts[i] - m->event_counts[i]) / t->rounds;
        }
        m->batch_calls = r->batch_calls > m->batch_calls ? r->batch_calls : m->batch_calls;
    }
    m->library = showing_of(t, 0);
    m->median = median_estimate(t->seconds[0], t->rounds, RISK);
    m->spread = spread_of(samples, m->samples);
    m->rounds = t->rounds;
    m->event_refusal = r->event_refusal;
    return true;
}

bool study_measure(study *s, const perf_case *c, measurement *result, diag *d) {
    contest t;
    bool ok = contest_open(&t, s, c, d) && measure(&t, result, d);
    contest_close(&t);
    return ok;
}

/* Each look at each case gets an equal share of the risk, so looking again adds no false alarms. */
static bool compare(contest *t, double limit, comparison *c, diag *d) {
    const study *s = t->study;
    double risk = RISK / s->case_count / LOOKS;
    double ratios[MOST_ROUNDS];
    round_result *r = t->latest;
    for (int look = 0; look < LOOKS; look++) {
        while (wants_round(t, risk, look)) {
            if (!play_round(t, d)) {
                return false;
            }
            ratios[t->rounds - 1] =
                s->baseline ? median(r->samples, r->sample_count) : r->seconds[0] / limit;
        }
        c->ratio = median_estimate(ratios, t->rounds, risk);
        if (change_is_settled(c->ratio, s->threshold)) {
            break;
        }
    }
    c->library = showing_of(t, t->count - 1);
    c->baseline = s->baseline ? showing_of(t, 0) : (showing){.seconds = limit};
    c->change = change_of(c->ratio, s->threshold);
    c->rounds = t->rounds;
    return true;
}

bool study_compare(study *s, const perf_case *c, comparison *result, diag *d) {
    contest t;
    bool ok = contest_open(&t, s, c, d) && compare(&t, c->limit, result, d);
    contest_close(&t);
    return ok;
}
