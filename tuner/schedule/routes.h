/* Which of a job's plans is the fastest. */
#pragma once

#include "tuner/schedule/job.h"

/* False for a route with much work in plain loops, if the job has one with little. */
bool route_competes(const job *j, const route *way);

/* The sum over its units' best times; INFINITY while any has none. */
double route_seconds(const route *way);

/* By route_seconds, leaving out `except`. NULL if no route has a time. */
const route *job_fastest_route(const job *j, const route *except);

/* Takes the fastest route. Groups timed alone find warmer caches than they will in a row, so two
 * close ones are verified and timed whole. With no time at all, it guesses. */
bool job_choose_fastest(session *s, job *j, double deadline);
