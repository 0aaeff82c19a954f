#include "runtime/cpu.h"
#include "runtime/runtime.h"

#include <string.h>

const void *copt_runtime_symbol(const char *name) {
    if (strcmp(name, COPT_INNER_NAME(copt_cpu_features)) == 0) {
        return (const void *)copt_cpu_features;
    }
    return strcmp(name, "copt_shared") == 0 ? &copt_shared : NULL;
}
