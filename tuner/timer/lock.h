/* The lock that keeps the copt processes of one host from timing at once. COPT_TIMING_LOCK names
 * another file for it, for processes that have cores to themselves. */
#pragma once

#include <stdbool.h>

/* Waits for the lock, and gives a handle for timing_unlock. The system frees the lock of a process
 * that dies. Where the lock's file cannot be had, timing goes ahead without it. */
int timing_lock(void);
void timing_unlock(int lock);

/* A second lock beside it, which is held for a whole search. False if another process has it; else
 * `lock` is a handle for timing_unlock. */
bool search_lock_try(int *lock);
