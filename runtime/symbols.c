#include "runtime/cpu.h"
#include "runtime/opencl/device.h"
#include "runtime/runtime.h"

#include <string.h>

const void *copt_runtime_symbol(const char *name) {
    if (strcmp(name, COPT_INNER_NAME(copt_cpu_features)) == 0) {
        return (const void *)copt_cpu_features;
    }
    if (strcmp(name, COPT_INNER_NAME(copt_device_choose)) == 0) {
        return (const void *)copt_device_choose;
    }
    if (strcmp(name, COPT_INNER_NAME(copt_device_run)) == 0) {
        return (const void *)copt_device_run;
    }
    return strcmp(name, "copt_shared") == 0 ? &copt_shared : NULL;
}
