/* Verifies and times candidates. A machine's speed drifts, so a trial's time is its ratio to the
 * unit's best as measured at that moment, and only an interleaved duel changes the best.
 *
 * Each function returns false only for a fault that ends the command. */
#pragma once

#include "tuner/search/unit.h"

/* Ranks a batch of built trials. Those that the deadline cuts off stay untimed. */
bool race_batch(session *s, unit *u, trial *const *batch, int count, double deadline);

enum { FINALISTS = 5 };

/* The unit's best, which must exist, and then those just behind it. Gives their count. */
int race_finalists(const unit *u, bool built_only, trial *finalists[FINALISTS]);

/* Times the fastest few against each other at length, and makes the winner the best. */
bool race_finals(session *s, unit *u, double deadline);

/* About how long race_finals takes. */
double race_finals_seconds(const unit *u);
