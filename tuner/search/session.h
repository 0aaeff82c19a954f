/* What all the searches of one command share. */
#pragma once

#include "gen/expand/template.h"
#include "tuner/store/store.h"

typedef enum {
    MESSAGE_STATUS,  /* what is going on now; the next message supersedes it */
    MESSAGE_NOTE,    /* a step that is done */
    MESSAGE_WARNING, /* whole lines, which say themselves that they are warnings */
} message_kind;

/* How the caller follows and stops the work. Either function may be NULL. */
typedef struct {
    void (*tell)(void *context, message_kind kind, const char *message);
    bool (*cancelled)(void *context);
    void *context;
} observer;

typedef struct peers peers; /* see tuner/cluster/peers.h */

typedef struct {
    arena *arena;
    peers *peers; /* NULL unless this is a rank of a cluster */
    crew *crew;
    store *store;
    template_set *templates;
    const char *clang, *worker_program;
    machine machine;
    const char *device; /* the OpenCL target's device and driver, if it is here; else NULL */
    observer observer;
    double deadline;      /* of the whole command, on clock_seconds() */
    double kernel_budget; /* seconds; how long a search goes on without gains grows with it */
    bool has_turn;        /* see tuner/schedule/turn.h */
    int turn;
    diag *diag; /* for faults that end the command */
} session;

void session_tell(const session *s, message_kind kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

bool session_cancelled(const session *s);

/* What runs the code of `t`, for keys of measurements. */
const char *session_hardware(const session *s, const target *t);

/* A key for the store, from a description of all that the value depends on. */
digest session_key(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The key under which a job's object is stored. */
digest session_object_key(const compile_job *job);

/* As crew_compile, but takes what it can from the store. Results are in the session's arena. */
bool session_compile(session *s, const compile_job *jobs, int count, double deadline,
                     object *objects, verdict *verdicts);
