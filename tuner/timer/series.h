/* One subject's samples, and the timer's decisions about them. It reads no clock. */
#pragma once

#include "tuner/timer/timer.h"

#include <stdbool.h>

enum { MAX_SAMPLES = 1024 };

typedef struct {
    double batch_seconds; /* how long a sample should take */
    int64_t calls;        /* in the next sample */
    double spent;         /* by the samples kept */
    int count;
    double samples[MAX_SAMPLES]; /* seconds a call, rising */
} series;

/* For a subject that will get about `seconds` in all. */
void series_start(series *s, double seconds);

/* Takes how long `s->calls` calls lasted. If that is too short for the clock, the batch grows and
 * the series starts over: the samples before it were long only because they were cold. */
void series_add(series *s, double elapsed);

timing series_timing(const series *s);

/* Whether more samples would hardly change the result. */
bool series_is_steady(const series *s);

/* Whether noise and cold caches can no longer explain being slower than `limit` seconds a call. */
bool series_is_slower(const series *s, double limit);
