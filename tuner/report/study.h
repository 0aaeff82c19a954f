/* What the files that gather a variant's facts share. Each adds one section to `variant`. */
#pragma once

#include "tuner/report/accesses.h"
#include "tuner/report/report.h"

typedef struct {
    /* The command's, but cancelled at the deadline, silent, and with a diag that no one reads. */
    session *session;
    arena *arena;
    const report_request *request;
    const variant_summary *summary;
    const job *job;
    const char *untimed; /* why it has no speeds; NULL if it has */
    access_list accesses;
    bool is_drop_in; /* its spec is the BLAS's, and not the user's to change */
} study;

void add_speeds(const study *y, fact *variant);
void add_searches(const study *y, fact *variant);
void add_groups(const study *y, fact *variant);
void add_gpu(const study *y, fact *variant);
void add_memory(const study *y, fact *variant);
void add_numerics(const study *y, fact *variant);
void add_scaling(const study *y, fact *variant);

/* "file", "line" and "text", where the position has them. */
void add_place(fact *record, position at);

/* How the picks of a job are called. */
typedef struct {
    const job *job;
    const shape *shape;
    int threads;
    int skew; /* as in crew_time_skewed */
} timed_call;

/* Seconds for each, as the sum over its groups. They are timed in turns, so that a busy moment
 * spoils none, and kept in the store. False if any could not be timed. */
bool time_calls(session *s, const timed_call *calls, int count, double *seconds);
