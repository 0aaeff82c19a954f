/* From chosen candidates to code that is fit to ship. None of it heeds the budget. */
#pragma once

#include "tuner/schedule/job.h"

/* Compiles every job's picks and verifies them thoroughly. A pick that fails gives way to the next
 * best, until one passes or none is left. */
bool ship_groups(session *s, roster *r);

/* Gives each kernel's variants and driver, and verifies the driver against the whole kernel. */
bool ship_drivers(session *s, const roster *r, library *result);
