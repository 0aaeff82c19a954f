/* The OpenCL functions and devices, found on first use, so that nothing links with OpenCL. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 120

#include "runtime/linkage.h"

#include <CL/cl.h>
#include <stdbool.h>

#define COPT_CL_FUNCTIONS(X)                                                                       \
    X(BuildProgram)                                                                                \
    X(CreateBuffer)                                                                                \
    X(CreateCommandQueue)                                                                          \
    X(CreateContext)                                                                               \
    X(CreateKernel)                                                                                \
    X(CreateProgramWithBinary)                                                                     \
    X(CreateProgramWithSource)                                                                     \
    X(CreateSubBuffer)                                                                             \
    X(EnqueueFillBuffer)                                                                           \
    X(EnqueueMapBuffer)                                                                            \
    X(EnqueueMarkerWithWaitList)                                                                   \
    X(EnqueueNDRangeKernel)                                                                        \
    X(EnqueueReadBuffer)                                                                           \
    X(EnqueueUnmapMemObject)                                                                       \
    X(EnqueueWriteBuffer)                                                                          \
    X(Finish)                                                                                      \
    X(Flush)                                                                                       \
    X(GetCommandQueueInfo)                                                                         \
    X(GetDeviceIDs)                                                                                \
    X(GetDeviceInfo)                                                                               \
    X(GetEventInfo)                                                                                \
    X(GetEventProfilingInfo)                                                                       \
    X(GetKernelWorkGroupInfo)                                                                      \
    X(GetMemObjectInfo)                                                                            \
    X(GetPlatformIDs)                                                                              \
    X(GetProgramBuildInfo)                                                                         \
    X(GetProgramInfo)                                                                              \
    X(ReleaseCommandQueue)                                                                         \
    X(ReleaseContext)                                                                              \
    X(ReleaseEvent)                                                                                \
    X(ReleaseKernel)                                                                               \
    X(ReleaseMemObject)                                                                            \
    X(ReleaseProgram)                                                                              \
    X(RetainContext)                                                                               \
    X(RetainEvent)                                                                                 \
    X(SetKernelArg)                                                                                \
    X(WaitForEvents)

#define COPT_CL_MEMBER(name) __typeof__(cl##name) *(name);
typedef struct {
    COPT_CL_FUNCTIONS(COPT_CL_MEMBER)
} copt_cl_api;

/* Valid once copt_cl_open has given true. */
extern copt_cl_api copt_cl COPT_INNER(copt_cl);

/* Takes the program's own OpenCL if it has one, else the ICD loader. False if there is neither, and
 * in the child of a process that had opened it, since the driver has lost its threads there. */
bool copt_cl_open(void) COPT_INNER(copt_cl_open);

/* Whether this process is the child of a fork. */
bool copt_cl_is_forked(void) COPT_INNER(copt_cl_is_forked);

enum { COPT_CL_MAX_DEVICES = 32, COPT_CL_DEFAULT_DEVICE = -1 };

/* The devices of all platforms, in the loader's order. */
int copt_cl_device_count(void) COPT_INNER(copt_cl_device_count);
cl_device_id copt_cl_device(int index) COPT_INNER(copt_cl_device);

/* `wanted` itself, or for COPT_CL_DEFAULT_DEVICE the first GPU, else the first device. Negative if
 * there is no such device. */
int copt_cl_find_device(int wanted) COPT_INNER(copt_cl_find_device);

/* A property of any unsigned type; 0 if the device does not tell. */
cl_ulong copt_cl_number(cl_device_id device, cl_device_info property) COPT_INNER(copt_cl_number);

/* The compute capability of one of NVIDIA's cards, as in 90; 0 for any other device. */
int copt_cl_capability(cl_device_id device) COPT_INNER(copt_cl_capability);

/* "name, vendor, OpenCL version, driver version": all that a built program depends on. */
typedef struct {
    char text[1024];
} copt_cl_identity;

copt_cl_identity copt_cl_identify(cl_device_id device) COPT_INNER(copt_cl_identify);
