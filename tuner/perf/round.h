/* One round of timing, in a process of its own.
 *
 * Where code, data, stack and scratch memory happen to lie can move a kernel's time by more than a
 * regression does, and stays the same within a process. So each round loads new copies of the
 * libraries and arrays at random places, and rounds are the independent values of the statistics.
 * Two libraries share a round's arrays, and each has its own runtime and threads. */
#pragma once

#include "tuner/perf/caller.h"
#include "tuner/perf/events.h"

enum { MAX_ENTRANTS = 2, ROUND_SAMPLES = 1 << 14, ROUND_TEXT = 4096 };

typedef struct {
    const char *path; /* for messages */
    bytes image;
    const kernel *kernel;
    caller caller;
    int threads; /* 0 for the library's own count */
} entrant;

typedef struct {
    int entrant_count;
    entrant entrants[MAX_ENTRANTS];
    shape shape;
    void *const *arrays; /* valid data, which stays as it is */
    bool is_cold, counts_events;
    size_t cache_bytes; /* of the last level */
    double seconds;
    uint64_t seed;
} round_plan;

typedef struct {
    /* With one entrant, each is the seconds a call of one batch. With two, it is the second's time
     * over the first's, in a pair of turns that came in random order. */
    int sample_count;
    double samples[ROUND_SAMPLES];
    int64_t batch_calls;
    double seconds[MAX_ENTRANTS]; /* a call, in the median */
    char variants[MAX_ENTRANTS][ROUND_TEXT];
    double event_counts[EVENT_COUNT]; /* a call */
    int event_refusal;
} round_result;

/* It holds the host's timing lock. A library that does not load, refuses or crashes is FAULT_INPUT.
 */
bool round_run(const round_plan *plan, round_result *result, diag *d);
