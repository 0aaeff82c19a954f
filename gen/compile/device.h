/* OpenCL targets. A resolved name holds every fact that templates see of the device, as in
 * "opencl+nvidia+gpu+sm90+units132+group1024+items1024x1024x64+local49152+f64+fma", so that it
 * gives the same code on a host without that device. */
#pragma once

#include "gen/compile/target.h"

bool device_is_named(const char *target_name);

/* "opencl" and "opencl:INDEX" ask this host's drivers: FAULT_ENVIRONMENT if there is no such
 * device. Gives the resolved name. */
const char *device_resolve(arena *a, const char *target_name, device_facts *facts, diag *d);

/* The device and its driver, in words; NULL unless this host has a device with these facts. */
const char *device_identity(arena *a, const device_facts *facts);
