#include "runtime/linkage.h"
#include "runtime/public.h"

COPT_WEAK const char *copt_strerror(int status) {
    switch (status) {
    case 0:
        return "success";
    case COPT_ERROR_SIZE:
        return "a size or extent is negative, or an array spans more than 63 bits";
    case COPT_ERROR_OVERLAP:
        return "the strides make an output overlap itself";
    case COPT_ERROR_RANGE:
        return "the formula would read or write outside an array";
    case COPT_ERROR_POINTER:
        return "an array that has elements is null or misaligned";
    case COPT_ERROR_MEMORY:
        return "out of memory for scratch space";
    case COPT_ERROR_NO_DEVICE:
        return "the OpenCL device is missing, or cannot run the kernel";
    case COPT_ERROR_DEVICE:
        return "the OpenCL device failed during the call";
    case COPT_ERROR_PACKED:
        return "a packed buffer is for other sizes or another layout: pack it again";
    default:
        return "unknown status";
    }
}
