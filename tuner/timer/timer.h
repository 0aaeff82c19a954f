/* The one timer, for the tuner and the benchmarks. */
#pragma once

#include <stdint.h>

typedef struct {
    void (*run)(void *context, int64_t calls); /* makes that many calls */
    void (*prepare)(void *context);            /* untimed, before each sample; may be NULL */
    void *context;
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

/* Samples the subjects in turn for about `seconds` in all, so that noise falls on all alike. */
void time_interleaved(const timed *subjects, int count, double seconds, timing *results);
