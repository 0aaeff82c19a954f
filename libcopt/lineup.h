/* From a request's specs and targets to its jobs, each with the threads that it is chosen for. */
#pragma once

#include "libcopt/inputs.h"

/* Seconds to search for; 0 if the request times nothing. */
double request_budget(const generate_request *request);

/* Adds to `r` the jobs of every spec. */
bool lineup_build(session *s, const generate_request *request, const inputs *in, roster *r);
