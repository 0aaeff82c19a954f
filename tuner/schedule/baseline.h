/* How long plain loops take: the fallback template's first guess, on one thread. */
#pragma once

#include "tuner/search/unit.h"

typedef struct {
    double seconds;   /* 0 if it could not be measured */
    bool is_estimate; /* only a part of the outputs was computed, and its time scaled up */
} baseline;

/* At one of the unit's shapes. It takes a fraction of a second, and is kept in the store. */
baseline baseline_of(session *s, const unit *u, const shape *at);
