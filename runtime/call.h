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

typedef struct {
    const int64_t *sizes; /* the kernel's `any` sizes */
    void *const *arrays;  /* the group's inputs and outputs; scalars by address too */
    char *scratch;        /* aligned to 64 bytes; its content is undefined */
    copt_parallel parallel;
    int threads; /* at least 1 */
} copt_call;

/* A group's entry. The sizes have passed the kernel's requirements; extents may be 0. */
typedef void (*copt_entry)(const copt_call *call);

/* The bytes of scratch that the entry needs, from `sizes`, `threads` and scalar inputs. Negative if
 * they pass 63 bits. */
typedef int64_t (*copt_scratch_size)(const copt_call *call);
