/* The running state of one reduction. */
#pragma once

#include "tuner/reference/sum.h"

/* The places where an argmin or argmax may lie. */
typedef struct {
    interval places;
    interval nan_places; /* from the first term that may be NaN to the first that surely is */
    bool has_number, maybe_nan, surely_nan;
} search;

typedef struct {
    reduction kind;
    value_type type; /* of the terms */
    int64_t count;
    interval value;
    union {
        real_sum sum;
        search search;
        struct {
            double growth, decay; /* the largest and least that a partial product can be */
        };
    };
} fold;

/* REDUCE_VAR folds as a mean: the caller passes over the terms twice. */
fold fold_start(reduction kind, value_type term_type);

/* `places` are the values of the innermost index. */
void fold_add(fold *f, column terms, column places, int lanes);
interval fold_result(const fold *f, const numerics *rules);

/* Whether later terms may be folded apart, starting from `fold_after`, and then merged in. */
bool fold_can_merge(const fold *f);
fold fold_after(const fold *f);
void fold_merge(fold *f, const fold *later);
