/* Child processes, spawned from an argument list and never through a shell. Each has a process
 * group of its own, so that Ctrl-C reaches the parent alone. */
#pragma once

#include "base/diag.h"
#include "base/hash.h"

#include <sys/types.h>

typedef struct {
    int status;           /* the exit status, or minus the signal that ended it */
    bytes output, errors; /* each followed by a NUL */
} process_result;

/* Runs `argv` (NULL-terminated, looked up on PATH) on `input` to its end. False only if it could
 * not be started. */
bool process_run(arena *a, const char *const *argv, bytes input, process_result *result, diag *d);

/* Whether a status tells of a user's, a scheduler's or the system's signal to stop, which says
 * nothing of the child's work. A shell around the child exits with 128 plus the signal. */
bool process_was_stopped(int status);

/* A child that was started ahead of need, and waits for its input. Zeroed, there is none. It ends
 * by itself if this process does. */
typedef struct {
    pid_t pid;
    int streams[3];
    digest command;
} standby;

/* As process_run, for a program that is slow to start and run often: it uses the child in `next`
 * if that has this command, and leaves another there. */
bool process_run_ahead(arena *a, standby *next, const char *const *argv, bytes input,
                       process_result *result, diag *d);
void standby_stop(standby *s);

enum { CHANNEL_DESCRIPTOR = 3 };

/* A long-lived child that holds the other end of `channel`, a socket, as CHANNEL_DESCRIPTOR. */
typedef struct {
    pid_t pid;
    int channel;
} process;

bool process_start(const char *const *argv, process *child, diag *d);

/* Kills the child's group if it still runs, and gives the child's status as in process_result.
 * Stopping a stopped or zeroed process does nothing. */
int process_stop(process *child);

typedef enum { CHANNEL_OK, CHANNEL_CLOSED, CHANNEL_TIMEOUT } channel_status;

/* Whole messages over a channel. `deadline` is on clock_seconds(), and may be INFINITY. It
 * bounds the wait for a message to begin, so a timeout loses nothing and the call may be repeated.
 */
bool channel_send(int channel, bytes message);
channel_status channel_receive(arena *a, int channel, double deadline, bytes *message);
