/* Enqueues a call with host pointers so that its uploads, kernels and downloads overlap.
 *
 * Each array has a whole buffer, and travels from its first byte to its last. A launch with bands
 * runs in slices: each waits only for the bytes that it touches, and what it finishes goes back at
 * once. Any other launch waits for the arrays of its group. */
#pragma once

#include "runtime/opencl/lane.h"
#include "runtime/opencl/run.h"

/* For a run that is furnished. The work ends with copt_cl_lane_finish. */
void copt_cl_pipeline(copt_cl_run *run, copt_cl_lane *lane) COPT_INNER(copt_cl_pipeline);
