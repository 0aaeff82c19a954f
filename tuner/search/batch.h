/* One round of a search: picks candidates that differ from all before, compiles them on all cores,
 * and races them. */
#pragma once

#include "tuner/search/search.h"

typedef struct {
    int count;    /* of candidates compiled */
    int proposed; /* those of them that are neither guesses nor seeds */
} batch;

bool batch_run(session *s, search *h, double deadline, batch *result);
