#include "tuner/perf/turns.h"

#include "base/clock.h"
#include "runtime/public.h"
#include "tuner/perf/scene.h"
#include "tuner/perf/statistics.h"

#include <alloca.h>
#include <math.h>
#include <stdio.h>

/* Reading the clock then costs under 1% of a batch. */
static const double SHORTEST_BATCH = 5e-6;

/* Short enough that a change in the machine's pace meets both of a pair. */
static const double SERIAL_TURN = 150e-6;

/* The other library's workers spin for half a millisecond before they sleep. */
static const double THREADED_TURN = 700e-6;

/* A call this long is hardly slowed by what ran before it. */
static const double LONG_CALL = 10e-3;

enum { FEWEST_SAMPLES = 2, STACK_SHIFT = 4096 };

typedef struct {
    scene scene;
    const round_plan *plan;
    round_result *result;
    double turn_seconds, call_seconds, next_restore;
    int status; /* the first that was not 0 */
} game;

static double time_calls(game *g, int who, int64_t count) {
    double start = clock_seconds();
    int status = caller_run(&g->plan->entrants[who].caller, &g->scene.calls[who], count);
    double elapsed = clock_seconds() - start;
    g->status = g->status ? g->status : status;
    return elapsed;
}

/* The least of a few tries, since an interrupt would make a short batch seem long enough. */
static double fastest_batch(game *g, int64_t calls) {
    double fastest = INFINITY;
    for (int tries = 0; tries == 0 || (tries < 3 && fastest < LONG_CALL); tries++) {
        for (int who = 0; who < g->plan->entrant_count; who++) {
            fastest = fmin(fastest, time_calls(g, who, calls));
        }
    }
    return fastest;
}

/* Both entrants get the same batch, and so the same share of the clock's cost. */
static void size_batch(game *g) {
    double wanted = fmax(SHORTEST_BATCH, 2 * g->plan->seconds / ROUND_SAMPLES);
    int64_t calls = 1;
    double elapsed = g->plan->is_cold ? wanted : fastest_batch(g, calls);
    while (elapsed < wanted) {
        calls *= 2;
        elapsed = fastest_batch(g, calls);
    }
    g->result->batch_calls = calls;
    g->call_seconds = elapsed / (double)calls;
}

/* Restoring a large array is slow, so it gets a tenth of the time at most. */
static bool restore_if_due(game *g) {
    double start = clock_seconds();
    if (!g->scene.is_in_place || start < g->next_restore) {
        return false;
    }
    scene_restore(&g->scene);
    g->next_restore = start + (10 * (clock_seconds() - start));
    return true;
}

static void prepare_turn(game *g, int who) {
    if (g->plan->is_cold) {
        scene_restore(&g->scene);
        scene_chill(&g->scene);
        clock_seconds(); /* the clock's own misses are not the kernel's */
        return;
    }
    bool is_disturbed = restore_if_due(g) || g->plan->entrant_count > 1;
    double enough = g->scene.is_threaded ? g->turn_seconds : g->turn_seconds / 3;
    for (double spent = 0; is_disturbed && g->call_seconds < LONG_CALL && spent < enough;) {
        spent += time_calls(g, who, g->result->batch_calls);
    }
}

/* The mean seconds a call. A lone entrant's batches are the round's samples. */
static double take_turn(game *g, int who) {
    round_result *r = g->result;
    double spent = 0;
    double calls = 0;
    prepare_turn(g, who);
    do {
        double elapsed = time_calls(g, who, r->batch_calls);
        spent += elapsed;
        calls += (double)r->batch_calls;
        if (g->plan->entrant_count == 1 && r->sample_count < ROUND_SAMPLES) {
            r->samples[r->sample_count++] = elapsed / (double)r->batch_calls;
        }
    } while (!g->plan->is_cold && spent < g->turn_seconds);
    return spent / calls;
}

static bool goes_on(const game *g, double end) {
    int count = g->result->sample_count;
    return count < FEWEST_SAMPLES || (count < ROUND_SAMPLES && clock_seconds() < end);
}

static void play_alone(game *g, double end) {
    while (goes_on(g, end)) {
        take_turn(g, 0);
    }
    g->result->seconds[0] = median(g->result->samples, g->result->sample_count);
}

/* Of every two pairs, each entrant leads one, so even a short round favours neither. */
static void play_pairs(game *g, double end) {
    round_result *r = g->result;
    double *turns[] = {ARENA_NEW(g->scene.arena, double, ROUND_SAMPLES),
                       ARENA_NEW(g->scene.arena, double, ROUND_SAMPLES)};
    while (goes_on(g, end)) {
        int leader = (int)rng_below(&g->scene.random, 2);
        for (int i = 0; i < 2; i++, leader = !leader) {
            int pair = r->sample_count++;
            turns[leader][pair] = take_turn(g, leader);
            turns[!leader][pair] = take_turn(g, !leader);
            r->samples[pair] = turns[1][pair] / turns[0][pair];
        }
    }
    for (int who = 0; who < 2; who++) {
        r->seconds[who] = median(turns[who], r->sample_count);
    }
}

/* Apart from the timed calls, since counting slows a virtual machine. */
static void count_events(game *g, const events *all) {
    /* Switching the counters takes some microseconds, which are counted too. */
    const double least_seconds = 5e-4;
    double seconds = fmax(g->plan->seconds / 10, least_seconds);
    double wanted = g->plan->is_cold ? 1 : ceil(seconds / g->result->seconds[0]);
    int64_t calls = (int64_t)fmax(wanted, 1);
    prepare_turn(g, 0);
    events_switch(all, true);
    time_calls(g, 0, calls);
    events_switch(all, false);
    events_read(all, g->result->event_counts);
    for (int i = 0; i < EVENT_COUNT; i++) {
        g->result->event_counts[i] /= (double)calls;
    }
    g->result->event_refusal = all->refusal;
}

/* The kernels' stack frames lie below a gap of random size. */
static void play(game *g) {
    volatile char *gap = alloca(1 + (size_t)rng_below(&g->scene.random, STACK_SHIFT));
    *gap = 0;
    size_batch(g);
    double end = clock_seconds() + g->plan->seconds;
    if (g->plan->entrant_count == 1) {
        play_alone(g, end);
    } else {
        play_pairs(g, end);
    }
}

bool turns_play(arena *a, const round_plan *plan, round_result *result, diag *d) {
    events counted = plan->counts_events ? events_open() : (events){0};
    game g = {.plan = plan, .result = result};
    if (!scene_open(&g.scene, a, plan, d)) {
        return false;
    }
    for (int who = 0; who < plan->entrant_count; who++) {
        snprintf(result->variants[who], ROUND_TEXT, "%s", g.scene.variants[who]);
    }
    g.turn_seconds = g.scene.is_threaded ? THREADED_TURN : SERIAL_TURN;
    play(&g);
    if (plan->counts_events) {
        count_events(&g, &counted);
    }
    return g.status == 0 || diag_fail(d, FAULT_ENVIRONMENT, "%s failed after its first call: %s",
                                      plan->entrants->kernel->name, copt_strerror(g.status));
}
