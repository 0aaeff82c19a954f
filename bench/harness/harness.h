/* A contestant is one process that does one job on arrays in shared memory, when the driver says.
 *
 * Its arguments are `memory=DESCRIPTOR`, one `array=OFFSET:BYTES:ROLE` for each array in the
 * kernel's order, and settings as `NAME=VALUE`. Its standard input is a socket to the driver. It
 * sends "ready", or ends with status 0 to decline the job. Then each line from the driver is a
 * number of seconds to time for, or 0 for a single call, and the reply is the seconds a call. */
#pragma once

#include "tuner/timer/timer.h"

#include <stdbool.h>
#include <stddef.h>

enum { MAX_ARRAYS = 8 };

typedef struct {
    int array_count;
    void *arrays[MAX_ARRAYS];
    size_t bytes[MAX_ARRAYS];
    bool is_read[MAX_ARRAYS], is_written[MAX_ARRAYS];
    char **arguments; /* NULL-terminated */
} job;

/* Maps the arrays. */
bool job_open(job *j, char **arguments);

/* "" and 0 for a setting that was not given. */
const char *job_text(const job *j, const char *name);
int64_t job_integer(const job *j, const char *name);

bool job_says(const job *j, const char *name, const char *value);

/* Answers the driver until it hangs up. */
void harness_serve(void (*run)(void *context, int64_t calls), void *context);

/* Each C contestant defines this: it does all that may be done outside the timed calls, and then
 * calls harness_serve, or returns at once to decline. False is a failure. */
bool contestant_run(const job *j);
