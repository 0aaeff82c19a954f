#include "runtime/runtime.h"

#include <string.h>

const void *copt_runtime_symbol(const char *name) {
    return strcmp(name, "copt_shared") == 0 ? &copt_shared : NULL;
}
