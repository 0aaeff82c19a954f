/* Whether a call with host pointers is faster on the device, transfers and all, than on the CPU. */
#pragma once

#include "tuner/schedule/job.h"

/* Times the picks of an OpenCL job against those of the CPU job that would else serve the call, and
 * sets its `offload`. That stays unknown if the deadline comes first. */
void offload_measure(session *s, const roster *r, job *j, double deadline);

/* As a lock has it: "never", "always", or the least sizes, as in "M=512 N=256". NULL if unknown. */
const char *offload_text(arena *a, const job *j);

/* The inverse. Text that does not fit the kernel leaves it unknown. */
void offload_parse(arena *a, job *j, const char *written);
