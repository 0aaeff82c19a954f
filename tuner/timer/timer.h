/* The one timer, for the tuner and the benchmarks. A sample is a batch of calls that lasts 100
 * microseconds or more. Callers hold the lock of lock.h. */
#pragma once

#include <stdint.h>

typedef struct {
    void (*run)(void *context, int64_t calls); /* makes that many calls */
    void (*prepare)(void *context);            /* untimed, before each sample or turn; or NULL */
    void *context;
    double (*elapsed)(
        void *context); /* by a device's clock, of the last run; NULL for the host's */
} timed;

/* Seconds a call. */
typedef struct {
    double best, median;
    double typical; /* the lower quartile, which noise moves least: rank by this */
    int samples;
} timing;

/* Warms up, then samples until the result is steady or `seconds` have passed. It stops as soon as
 * the subject is clearly slower than `give_up` seconds a call, which may be INFINITY. */
timing time_one(const timed *subject, double seconds, double give_up);

/* Samples the subjects in turn for about `seconds` in all, so that noise falls on all alike. There
 * are at least three rounds. A turn is `prepare`, in which another subject's spinning threads can
 * be left to settle; an untimed batch, unless calls are long; and a few samples. */
void time_interleaved(const timed *subjects, int count, double seconds, timing *results);
