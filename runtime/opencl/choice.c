/* Whether a call with host pointers runs on the CPU or on a device. */
#include "runtime/opencl/api.h"
#include "runtime/opencl/device.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static struct {
    pthread_once_t once;
    enum { FORCE_NOTHING, FORCE_CPU, FORCE_OWN_DEVICE, FORCE_INDEX } force;
    int index;
} setting = {.once = PTHREAD_ONCE_INIT};

/* A value that means nothing names a device that is missing. */
static void read_setting(void) {
    static const char prefix[] = "opencl:";
    const char *value = getenv("COPT_DEVICE");
    if (!value || !*value) {
        return;
    }
    if (strcmp(value, "cpu") == 0 || strcmp(value, "opencl") == 0) {
        setting.force = *value == 'c' ? FORCE_CPU : FORCE_OWN_DEVICE;
        return;
    }
    const char *digits = strncmp(value, prefix, strlen(prefix)) == 0 ? value + strlen(prefix) : "";
    size_t length = strspn(digits, "0123456789");
    bool is_index = length > 0 && length < 4 && !digits[length];
    setting.force = FORCE_INDEX;
    setting.index = is_index ? (int)strtol(digits, NULL, 10) : COPT_CL_MAX_DEVICES;
}

/* What was measured says nothing of a device of another class. */
static bool resembles(cl_device_id device, const copt_device_wish *wish) {
    bool is_gpu = copt_cl_number(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU;
    return is_gpu == (wish->is_gpu != 0) &&
           2 * copt_cl_number(device, CL_DEVICE_MAX_COMPUTE_UNITS) >= (cl_ulong)wish->compute_units;
}

COPT_WEAK int copt_device_choose(const copt_device_wish *wish, int pays, int *index) {
    pthread_once(&setting.once, read_setting);
    if (setting.force == FORCE_CPU || (setting.force == FORCE_NOTHING && !pays)) {
        return COPT_ON_CPU;
    }
    /* The parent may have used OpenCL without this library. */
    *index = copt_cl_is_forked()
                 ? -1
                 : copt_cl_find_device(setting.force == FORCE_INDEX ? setting.index : wish->index);
    if (setting.force != FORCE_NOTHING) {
        return COPT_ON_DEVICE_ONLY;
    }
    return *index >= 0 && resembles(copt_cl_device(*index), wish) ? COPT_ON_DEVICE : COPT_ON_CPU;
}
