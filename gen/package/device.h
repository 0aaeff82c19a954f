/* The part of a driver that serves an OpenCL target: NAME_cl, and NAME's way to the device. */
#pragma once

#include "gen/package/package.h"

/* NULL if the kernel has no OpenCL variant. */
const device_facts *driver_device(const tuned_kernel *k);

/* The declarations of runtime/opencl/device.h. */
void device_write_prelude(const tuned_kernel *k, text *out);

/* Defines NAME_cl, `copt_on_device` and `copt_pays`, after the variants and `copt_choose_device`.
 */
void device_write_entries(const tuned_kernel *k, text *out);

/* Lines for NAME that return if the call is the device's. */
void device_write_offload(const tuned_kernel *k, text *out);

/* Lines for NAME_variant that open a block, which runs if the device would serve the call. */
void device_write_inquiry(const tuned_kernel *k, text *out);
