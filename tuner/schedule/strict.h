/* What --strict asks of a lock. */
#pragma once

#include "tuner/lock/lock.h"
#include "tuner/schedule/job.h"

/* FAULT_INPUT, naming every job whose entry is missing, stale, or untimed though it could be tuned.
 */
bool strict_check_entries(session *s, const roster *r, const lock *known, const char *path);

/* After shipping: FAULT_INPUT if a choice of the lock failed its checks and gave way to another. */
bool strict_check_choices(session *s, const roster *r, const char *path);
