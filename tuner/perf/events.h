/* The counts of the processor and of Linux, through perf_event_open, for user code alone. */
#pragma once

#include <stdbool.h>

enum { EVENT_COUNT = 8 };

/* "cycles", "instructions" and so on. */
const char *event_name(int event);

typedef struct {
    int files[EVENT_COUNT]; /* -1 for one that cannot be had */
    int refusal;            /* the errno of the processor's cycle counter, or 0 */
} events;

/* They are stopped at first, and cover this thread and those that it starts later. They last as
 * long as the process. */
events events_open(void);
void events_switch(const events *all, bool on);

/* NAN for one that was not counted. Those that took turns on a counter are scaled up. */
void events_read(const events *all, double counts[EVENT_COUNT]);

/* Why there are no hardware counts, in words. */
const char *events_excuse(int refusal);
