/* Builds, checks and times OpenCL groups in this process. A verdict's detail is in the arena. */
#pragma once

#include "runtime/opencl/stream.h"
#include "tuner/worker/worker.h"

/* Builds the source, which leaves its binary in the disk cache for the worker that runs it. */
verdict device_build(arena *a, int device_index, const char *opencl);

typedef struct {
    copt_entry entry;
    copt_scratch_size scratch_size; /* may be NULL */
    bool is_portable;               /* to run as it would on a device of another kind */
} device_group;

/* Whether the group would launch other kernels for this call on a device of another kind. */
bool device_is_favoured(int device_index, copt_entry entry, const copt_call *call);

/* A group's arrays and scratch on a device, each between two margins of poison. */
typedef struct {
    arena *arena;
    copt_cl_stream stream;
    const int64_t *sizes;
    int count;     /* of arrays; the tables below go on with the scratch and the counters */
    void **passed; /* as a call takes them */
    struct device_copy *copies;
    size_t margin;
    verdict verdict; /* the first failure, after which nothing more is done */
} device_stage;

/* Builds the groups, and makes buffers full of poison. The scratch serves any of the groups. Close
 * the stage whatever its verdict. */
device_stage device_stage_open(arena *a, int device_index, const kernel *k, const int64_t *sizes,
                               void *const *arrays, const device_group *groups, int group_count);
void device_stage_close(device_stage *s);

/* Runs the group `calls` times. Gives the seconds that those took, by the device's events. After a
 * failure it gives a whole second, on which a timer soon stops. */
double device_stage_run(device_stage *s, const device_group *code, int64_t calls);

/* Copies one array from the host, gaps and all. */
void device_stage_load(device_stage *s, int which);

/* Opens a stage, runs the group once, checks the margins, and copies all arrays back. `in_slices`
 * holds it to its bands: a slice finds poison past what it is said to touch, and what it is said to
 * finish is copied back before the next one starts. */
verdict device_run_once(arena *a, int device_index, const kernel *k, const device_group *code,
                        const int64_t *sizes, void *const *arrays, bool in_slices);
