/* Merges the locks of several machines. The result does not depend on their order. */
#pragma once

#include "tuner/lock/lock.h"

/* Positive if `x` should replace `y`, an entry of the same name; negative for the reverse; 0 for a
 * tie. A timed entry beats a guess, then the higher revision wins, then one that is not borrowed.
 */
int lock_precedence(const lock_entry *x, const lock_entry *y);

/* Puts the entry in the lock, unless one there takes precedence. */
void lock_offer(arena *a, lock *l, const lock_entry *entry);

/* Whether the two differ at most in their revisions and in having been verified. */
bool lock_same_choice(arena *a, const lock_entry *x, const lock_entry *y);

/* Adds a line to `notes` for each timed choice that is dropped. Timed entries that tie, yet were
 * made from different specs or templates, are FAULT_INPUT. */
bool locks_merge(arena *a, const lock *parts, int count, lock *result, text *notes, diag *d);
