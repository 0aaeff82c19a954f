#include "tests/support/opencl.h"

#include <stdlib.h>

void opencl_prepare(void) {
    setenv("COPT_CACHE_DIR", "cache", 1);
    setenv("POCL_CACHE_DIR", COPT_BUILD_DIR "/tests/pocl-cache", 1);
    setenv("POCL_WORK_GROUP_SPECIALIZATION", "0", 1);
    unsetenv("COPT_DEVICE");
    unsetenv("COPT_DEVICE_MEMORY");
}
