/* Verifies and times candidates. A machine's speed drifts, so a trial's time is its ratio to the
 * unit's best as measured at that moment, and only an interleaved duel changes the best. */
#pragma once

#include "tuner/search/unit.h"

/* Ranks a batch of built trials. Those that the deadline cuts off stay untimed. False only for a
 * fault that ends the command. */
bool race_batch(session *s, unit *u, trial *const *batch, int count, double deadline);
