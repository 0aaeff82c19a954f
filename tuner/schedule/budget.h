/* Shares one wall-clock budget among the searches of all jobs. Time goes where it can gain most: to
 * the units that take most of a promising plan's time and lie furthest from the roofline. */
#pragma once

#include "tuner/lock/lock.h"
#include "tuner/schedule/job.h"

typedef struct {
    job *job;
    const lock_entry *hint; /* an untimed or stale entry to start from, or NULL */
} open_job;

/* Searches until all have ended, the deadline comes or the caller cancels. Each unit is left with
 * its best, if any was timed. */
bool budget_spend(session *s, const open_job *jobs, int count, double deadline);
