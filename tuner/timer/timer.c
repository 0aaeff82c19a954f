#include "tuner/timer/timer.h"

#include "base/arena.h"
#include "base/clock.h"
#include "tuner/timer/series.h"

/* Beside calls this long, cold caches and sleeping threads hardly count. */
static const double long_call = 0.02;
static const double very_long_call = 0.5;

static void prepare(const timed *subject) {
    if (subject->prepare) {
        subject->prepare(subject->context);
    }
}

static void take_sample(const timed *subject, series *s) {
    double start = clock_seconds();
    subject->run(subject->context, s->calls);
    double seconds = clock_seconds() - start;
    series_add(s, subject->elapsed ? subject->elapsed(subject->context) : seconds);
}

/* The first sample is cold. It stays in the series, where the faster ones outrank it. */
static bool is_warm(const series *s) {
    return s->count >= 2 || (s->count == 1 && s->samples[0] >= very_long_call);
}

timing time_one(const timed *subject, double seconds, double give_up) {
    series s;
    series_start(&s, seconds);
    double end = clock_seconds() + seconds;
    do {
        prepare(subject);
        take_sample(subject, &s);
    } while (!series_is_steady(&s) && !series_is_slower(&s, give_up) &&
             !(is_warm(&s) && clock_seconds() >= end));
    return series_timing(&s);
}

/* The subject before this one has taken the caches, and let this one's threads fall asleep. */
static void take_turn(const timed *subject, series *s) {
    enum { SAMPLES_A_TURN = 4 };
    prepare(subject);
    if (s->count > 0 && s->samples[0] < long_call) {
        subject->run(subject->context, s->calls);
    }
    int taken = 0;
    do {
        take_sample(subject, s);
        taken = s->count > 0 ? taken + 1 : 0;
    } while (taken == 0 || (taken < SAMPLES_A_TURN && s->samples[0] < long_call / SAMPLES_A_TURN));
}

void time_interleaved(const timed *subjects, int count, double seconds, timing *results) {
    enum { FEWEST_ROUNDS = 3 };
    arena *a = arena_create();
    series *all = ARENA_NEW(a, series, count);
    for (int i = 0; i < count; i++) {
        series_start(&all[i], seconds / count);
    }
    double end = clock_seconds() + seconds;
    bool has_room = count > 0;
    for (int round = 0; has_room && (round < FEWEST_ROUNDS || clock_seconds() < end); round++) {
        for (int i = 0; i < count; i++) {
            take_turn(&subjects[i], &all[i]);
            has_room = has_room && all[i].count < MAX_SAMPLES;
        }
    }
    for (int i = 0; i < count; i++) {
        results[i] = series_timing(&all[i]);
    }
    arena_destroy(a);
}
