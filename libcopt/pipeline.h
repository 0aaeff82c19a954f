/* The stages that the pipeline has alike on one machine and on a cluster. */
#pragma once

#include "libcopt/depfile.h"

/* What one command works with. */
typedef struct {
    session session;
    const generate_request *request;
    inputs in;
    depfile sources;
} pipeline;

/* Starts the budget's clock, reads the inputs and opens the session. `cluster` may be NULL. Close
 * the pipeline whatever this gives. */
bool pipeline_open(pipeline *p, arena *a, const generate_request *request, peers *cluster, diag *d);
void pipeline_close(pipeline *p);

/* Checks that the outputs can be written, so that no tuning is done in vain. */
bool pipeline_prepare(pipeline *p);

/* Makes the jobs for `in`, and checks a strict request's lock. */
bool pipeline_line_up(pipeline *p, const generate_request *request, const inputs *in, roster *r);

/* Chooses within the budget, then compiles and verifies. On a cluster, only a team's leader gets a
 * library. */
bool pipeline_build(pipeline *p, const lock *known, double budget, roster *r, library *l);

/* Writes the library's files with the report on the result's variants, and lists them there. */
bool pipeline_deliver(pipeline *p, const roster *r, const library *l, generate_result *result);
