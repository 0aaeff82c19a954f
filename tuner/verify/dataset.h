/* The kinds of data that a kernel is checked on, as a recipe for each input and output. */
#pragma once

#include "tuner/verify/recipe.h"
#include "tuner/verify/setting.h"

/* In order of worth: a check with less time takes the first few. */
typedef enum {
    DATASET_TYPICAL,  /* `tune.data`, else random; also for timing */
    DATASET_WHOLE,    /* small whole numbers, whose sums of products are exact */
    DATASET_PROBE,    /* in long reductions, dominant terms at the tile edges */
    DATASET_NEGATIVE, /* with ties, and one large value last */
    DATASET_NAN_MIDDLE,
    DATASET_NAN_FIRST,
    DATASET_NAN_LAST,
    DATASET_INFINITE,
    DATASET_TIES,
    DATASET_WIDE,
    DATASET_EDGES,
    DATASET_COUNT
} dataset_kind;

extern const char *const dataset_names[DATASET_COUNT];

/* Default data is drawn from a palette of ranges. Number 0 is the usual one; those below
 * PLAIN_PALETTES give every array the same range, and those from there on mix them. */
enum { PLAIN_PALETTES = 9, PALETTE_OF_NAN = -1 };

/* Recipes by array. `files` are those to use, or NULL. Warns of given data that it has to drop. */
recipe *dataset_recipes(arena *a, const setting *s, dataset_kind kind, int palette,
                        const data_files *files, diag *d);
