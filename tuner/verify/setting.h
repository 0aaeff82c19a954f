/* All that valid data must respect at one shape: the scalar integers, the layouts that follow from
 * them, and the values that keep data-dependent subscripts and ranges within their arrays. */
#pragma once

#include "tuner/verify/files.h"

typedef struct {
    bool is_confined; /* its values must stay within `range` */
    bool is_sorted;
    bool makes_keys; /* if so, and it is not confined, most of `usual` hits and some misses */
    interval usual;
    interval range;
} domain;

/* The tables are by array. */
typedef struct {
    const kernel *kernel;
    shape shape;
    int64_t *scalars;
    layout *layouts;
    domain *domains;
    int doubts; /* subscripts that it could not show to be in range, even so */
} setting;

/* `files` and `seed` are as for scalars_choose. NULL if it finds no valid scalars. */
setting *setting_create(arena *a, const kernel *k, const shape *s, const data_files *files,
                        uint64_t seed);

/* Whether values within `ranges`, by array, are as safe as those within the domains. */
bool setting_admits(arena *a, const setting *s, const interval *ranges);
