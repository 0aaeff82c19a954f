/* From chosen candidates to code that is fit to ship. None of it heeds the budget. */
#pragma once

#include "tuner/schedule/job.h"

/* Compiles every job's picks and each kernel's driver. Picks are verified thoroughly, and drivers
 * against the whole kernel. A pick that fails gives way to the next best, until one passes or none
 * is left. */
bool ship(session *s, roster *r, library *result);
