/* What makes two units alike, so that one's winner is a good start for the other. */
#pragma once

#include "tuner/search/unit.h"

typedef struct {
    digest key;        /* of the formula, layouts, target and threads, with sizes left out */
    real_list extents; /* of its loops, at the first shape */
} family;

family family_of(const session *s, const workload *work);
