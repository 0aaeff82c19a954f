/* Decides every job: by the lock, by a search, or by the machine model's first guess. */
#pragma once

#include "tuner/lock/lock.h"
#include "tuner/schedule/job.h"

/* Searches whatever the lock lacks and this machine can time, and stops in time for shipping to end
 * by the session's deadline. With a budget of 0 it neither times nor looks at stored times. */
bool choose_all(session *s, roster *r, const lock *known, double budget);

/* Puts the jobs' choices in the lock. A guess does not replace a timed entry, even a stale one,
 * since that is where the next search starts. */
void record_choices(const session *s, const roster *r, lock *l);
