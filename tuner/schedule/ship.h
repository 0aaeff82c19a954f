/* From chosen candidates to code that is fit to ship. None of it heeds the budget. */
#pragma once

#include "tuner/schedule/job.h"

/* Compiles every job's picks and each kernel's driver. Picks are verified thoroughly, and drivers
 * against the whole kernel. A pick that fails gives way to the next best, until one passes or none
 * is left. */
bool ship(session *s, roster *r, library *result);

/* Compiles the present picks into the store, where a search and `ship` will find them. */
bool ship_compile_ahead(session *s, const roster *r);

/* About how long `ship` will take for compiled picks like the present ones. */
double ship_estimate_seconds(const session *s, const roster *r);
