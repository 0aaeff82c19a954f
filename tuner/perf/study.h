/* Measures one case over many rounds: a library alone, against a limit, or against another. */
#pragma once

#include "base/random.h"
#include "tuner/perf/cases.h"
#include "tuner/perf/round.h"
#include "tuner/perf/statistics.h"

typedef struct {
    arena *arena;
    specimen *library;
    specimen *baseline; /* or NULL */
    machine machine;
    double seconds; /* for each case; a comparison that is not settled takes up to four times it */
    double threshold; /* 0.05 lets a kernel be 5% slower */
    int case_count;   /* among which the risk of a false alarm is shared */
    rng random;
} study;

/* How one library ran. */
typedef struct {
    int threads; /* that it may use */
    const char *variant;
    double seconds; /* a call: the median of the rounds' medians */
} showing;

typedef struct {
    showing library;
    estimate median; /* with a confidence of 95% */
    spread spread;   /* of all samples */
    int rounds, samples;
    int64_t batch_calls; /* the most in a sample */
    double event_counts[EVENT_COUNT];
    int event_refusal;
} measurement;

bool study_measure(study *s, const perf_case *c, measurement *result, diag *d);

typedef struct {
    showing library, baseline; /* with no baseline, the latter has the case's limit */
    estimate ratio; /* of the times; all the study's ranges hold together with 95% confidence */
    change change;
    int rounds;
} comparison;

bool study_compare(study *s, const perf_case *c, comparison *result, diag *d);
