#include "runtime/cpu.h"
#include "runtime/opencl/device.h"
#include "runtime/profile.h"
#include "runtime/runtime.h"

#include <string.h>

/* The calls that verify a driver are not the user's, whatever COPT_PROFILE says. */
static const _Atomic int *never_counting(void) {
    static const _Atomic int off = 0;
    return &off;
}

const void *copt_runtime_symbol(const char *name) {
    static const copt_profile_table idle = {.size = sizeof idle, .setting = never_counting};
    if (strcmp(name, "copt_profiler") == 0) {
        return &idle;
    }
    if (strcmp(name, COPT_INNER_NAME(copt_cpu_features)) == 0) {
        return (const void *)copt_cpu_features;
    }
    if (strcmp(name, COPT_INNER_NAME(copt_cpu_identity)) == 0) {
        return (const void *)copt_cpu_identity;
    }
    if (strcmp(name, COPT_INNER_NAME(copt_cpu_claim_tiles)) == 0) {
        return (const void *)copt_cpu_claim_tiles;
    }
    if (strcmp(name, COPT_INNER_NAME(copt_device_choose)) == 0) {
        return (const void *)copt_device_choose;
    }
    if (strcmp(name, COPT_INNER_NAME(copt_device_run)) == 0) {
        return (const void *)copt_device_run;
    }
    return strcmp(name, "copt_shared") == 0 ? &copt_shared : NULL;
}
