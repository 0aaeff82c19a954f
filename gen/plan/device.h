/* Plans for a device, whose memory the host cannot read between groups. */
#pragma once

#include "gen/plan/plan.h"

/* The same plan, in which a group's scalar input is an array of one element unless the caller gives
 * its value. So only those scalars go by value. */
const plan *plan_for_device(arena *a, const plan *p);
