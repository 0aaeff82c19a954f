/* The changes to a spec that could make one of its variants faster. */
#pragma once

#include "tuner/report/edits.h"
#include "tuner/report/study.h"

typedef enum {
    CHANGE_PACKED,
    CHANGE_FIXED_SIZE,
    CHANGE_LAYOUT,
    CHANGE_ALIGNMENT,
    CHANGE_NARROWER_TYPE,
} change_kind;

typedef struct {
    change_kind kind;
    const char *title;
    const char *condition; /* what it asks of the caller */
    edit_list edits;
    const kernel *kernel; /* of the changed spec; the same if only its shapes or pointers differ */

    /* The variant's time over the changed one's, at its first shape. */
    double estimated_gain;
    double seconds_before, seconds_after; /* 0 until it is explored */
    const char *not_measured;             /* why exploring gave no times, or NULL */
} change;

typedef struct {
    int count;
    change *items;
} change_list;

/* Those that apply, and that the model expects anything of. */
change_list changes_for(const study *y);

/* The least time in which a change can be tuned. */
extern const double LEAST_EXPLORING_SECONDS;

/* Tunes the changed kernel for about `seconds`, and times it beside the variant. */
void change_explore(const study *y, change *c, double seconds);
