/* Ends a worker that takes too long, by a signal that tells the crew so.
 *
 * Limits are on CPU time, so that a busy host makes nothing look hung. */
#pragma once

#include <stdbool.h>

/* From now until watchdog_disarm. Code that sleeps instead gets ten times as long by the clock. */
void watchdog_arm(double cpu_seconds);
void watchdog_disarm(void);

/* For this process from now on, and for the children that it starts. INFINITY lifts the limit. */
void watchdog_limit_children_too(double cpu_seconds);

bool is_watchdog_signal(int signal_number);
