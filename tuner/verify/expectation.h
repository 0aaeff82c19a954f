/* What one output must hold after a call: which elements are written, and the values of all of
 * those or of a sample. */
#pragma once

#include "tuner/reference/reference.h"
#include "tuner/verify/marks.h"

typedef struct {
    int64_t offset;
    interval allowed;
} sample;

typedef struct {
    marks written;
    bool is_doubtful; /* a float's error leaves it open which are written */
    int sample_count;
    sample *samples;
    bool is_complete;  /* the samples take in every written element */
    int telling_count; /* samples that are finite, and not lost to underflow */
    bool is_constant;
} expectation;

/* Samples the corners, then each edge, then the rest in scattered order, until it has done about
 * `budget` of the reference's work beyond what the first elements took. False if memory runs out.
 * Release `e` either way. */
bool expectation_make(expectation *e, reference *r, int output, const layout *l, double budget);
void expectation_release(expectation *e);
