/* The last choice among a unit's fastest trials.
 *
 * A neighbour on the core does not slow all kernels alike, so even an interleaved timing can rank
 * them wrongly while it lasts. The finals therefore go in rounds, wait for calm ones, and judge
 * each entrant by its fastest rounds. */
#pragma once

#include "tuner/search/unit.h"

enum { FINALISTS = 10 };

/* The unit's best, which must exist, and then those that may be as fast. Gives their count. */
int finals_entrants(const unit *u, bool built_only, trial *entrants[FINALISTS]);

/* Makes the winner the best. False only for a fault that ends the command. */
bool finals_run(session *s, unit *u, double deadline);

/* The time to keep free for that. */
double finals_seconds(const session *s, const unit *u);
