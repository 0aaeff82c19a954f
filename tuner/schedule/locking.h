/* Between jobs and the entries of a lock. */
#pragma once

#include "tuner/lock/lock.h"
#include "tuner/schedule/job.h"

/* The job's entry in the lock, stale or not, or NULL. */
const lock_entry *job_find_entry(const session *s, const job *j, const lock *l);

/* NULL if the entry fits the kernel and the templates. */
const char *job_why_stale(const session *s, const job *j, const lock_entry *entry);

/* Takes the choices of the job's entry if it still fits the kernel and the templates; else names it
 * as stale and gives false. */
bool job_adopt_entry(session *s, job *j);

/* The job's choices as an entry. */
lock_entry job_entry(const session *s, const job *j);

/* The thread count of the lock's entries for this kernel and target, or 0 if it has none. Of
 * several, a timed one's goes first, then one that is not borrowed, then the highest, whatever the
 * host. */
int lock_threads(const lock *l, const kernel *k, const target *t);
