/* Which of a template's parameters mattered, from the trials of a search.
 *
 * A search changes several parameters at once, so their effects are told apart by a fit: the
 * logarithm of a trial's time is taken to be a sum of one term for each parameter's value. */
#pragma once

#include "tuner/search/surrogate.h"

typedef struct {
    int values_tried;
    double spread;   /* the fitted time of its worst value over that of its best; 1 or more */
    int best, worst; /* places among its values */
} importance;

/* One for each parameter. Observations that are not finite are passed over. */
importance *importance_fit(arena *a, const space *s, const observation *seen, int count);
