/* How fast an OpenCL device goes, by its own events. */
#pragma once

#include "gen/kernel/type.h"
#include "runtime/opencl/stream.h"

/* From the start of its first launch to the end of its last, on a queue that profiles. It waits for
 * them, and notes a failure in the stream. */
double stream_seconds(copt_cl_stream *stream);

/* As machine_peak and machine_bandwidth; 0 if the device cannot be used. */
double device_peak(int device_index, value_type type);
double device_bandwidth(int device_index, double footprint);
