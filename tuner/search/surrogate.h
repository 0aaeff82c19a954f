/* A cheap model of a template's running time over its parameters: a Gaussian process that learns
 * how much each parameter matters. It needs few samples, and knows where it is unsure. */
#pragma once

#include "gen/expand/template.h"

typedef struct {
    point at;
    double seconds; /* INFINITY for a candidate that failed */
} observation;

/* What one fit has learnt, and the next starts from. Zeroed, it assumes nothing. */
typedef struct {
    double log_weights[MAX_PARAMETERS]; /* each parameter's importance, against the default */
    double log_noise;
} relevance;

typedef struct surrogate surrogate;

/* At least one observation must be finite. */
const surrogate *surrogate_fit(arena *a, const space *s, const observation *seen, int count,
                               relevance *learnt);

/* The expected improvement on the best observation, in the model's own units. */
double surrogate_promise(const surrogate *m, const point *p);

/* From 0 to 1: how much measuring one point tells of the other. */
double surrogate_likeness(const surrogate *m, const point *p, const point *q);
