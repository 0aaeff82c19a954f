/* Hands requests to worker processes, and turns their deaths into verdicts. */
#pragma once

#include "base/process.h"
#include "tuner/worker/protocol.h"

/* Zeroed, it is a worker that has not been started. */
typedef struct {
    process process;
    bytes message; /* of the request in hand */
    reply *reply;  /* where its answer goes; NULL while idle */
    bool repeated; /* whether an earlier worker was killed over this request */
} member;

typedef struct {
    const char *program;
    int member_count;
    member *members;
    bool (*cancelled)(void *context); /* may be NULL */
    void *cancel_context;
} team;

/* Gives each request to the next idle member, and returns when all members are idle again. False
 * for a fault that is no candidate's. */
bool team_ask(team *t, arena *a, const request *requests, int count, double deadline,
              reply *replies, diag *d);

/* Starts the first member ahead of its request, which is where a failure shows. */
void team_start(team *t);

/* Gives the members a moment to end by themselves, and so to end their children. */
void team_dismiss(team *t);

void team_stop(team *t);

/* On code that ended its process by this signal. */
verdict verdict_of_signal(arena *a, int number);
