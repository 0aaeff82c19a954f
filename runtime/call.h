/* How a driver or the tuner calls a group's object. templates/lib/unit.lua spells the same struct.
 */
#pragma once

#include <stdint.h>

/* `worker` is below the call's `threads`, and no two tasks of a call hold it at once. */
typedef void (*copt_task)(const void *context, int64_t task, int worker);

/* Runs tasks 0 to count - 1 on at most `threads` threads, the caller's among them, and returns when
 * all are done. They may run one after another, so none may wait for another. Each thread starts on
 * its own contiguous share, the same from call to call, and then takes from slower threads. */
typedef void (*copt_parallel)(int threads, int64_t count, copt_task task, const void *context);

/* A source that starts so is PTX. */
#define COPT_PTX_START ".version "

/* The OpenCL source of a group. Each of its kernels takes the sizes, the arrays and the scratch. */
typedef struct {
    uint64_t key; /* a hash of the source */
    const char *source;
    int size_count, array_count;
    const uint8_t *value_bytes; /* for each array: its width if it goes by value, else 0 */
} copt_program;

/* After n steps, a place in an array is `start + n * pitch` bytes from its first. */
typedef struct {
    double start, pitch;
} copt_frontier;

/* How a launch of one dimension moves through its arrays, so that it can run in slices while they
 * travel. Each `work_groups` in turn are a band, which does the next `points` of the work, and each
 * `step_points` in turn are a step. The tables are by array. */
typedef struct {
    int64_t work_groups, points, step_points;
    const copt_frontier *touched;  /* the first n steps read and write only below it */
    const copt_frontier *finished; /* nothing later in the group writes below it */
} copt_bands;

enum { COPT_COUNTERS = 4096 };

/* The counts of work-items are rounded up to whole work-groups. */
typedef struct {
    const copt_program *program;
    const char *kernel;
    int64_t global[3], work_group[3];
    const copt_bands *bands; /* if set, the kernel also takes the number of its first work-group */
    int has_counters; /* it then takes COPT_COUNTERS `uint`s that are 0, and leaves them so */
} copt_launch;

/* For an OpenCL group, `scratch` and all arrays but scalar inputs are `cl_mem`s. */
typedef struct copt_call {
    const int64_t *sizes; /* the kernel's `any` sizes */
    void *const *arrays;  /* the group's inputs and outputs; scalars by address too */
    char *scratch;        /* aligned to 64 bytes; its content is undefined */
    copt_parallel parallel;
    int threads;              /* at least 1 */
    int (*claim_tiles)(void); /* copt_cpu_claim_tiles, for a target with AMX */

    /* For OpenCL groups alone. It enqueues a kernel after the earlier ones. A failure is kept in
     * `device`. */
    void (*launch)(const struct copt_call *call, const copt_launch *launch);
    void *device;
    int capability; /* of one of NVIDIA's cards; 0 asks for kernels that any device runs */
} copt_call;

/* A group's entry. The sizes have passed the kernel's requirements; extents may be 0. */
typedef void (*copt_entry)(const copt_call *call);

/* The bytes of scratch that the entry needs, from `sizes`, `threads` and scalar inputs. Negative if
 * they pass 63 bits. */
typedef int64_t (*copt_scratch_size)(const copt_call *call);
