/* Programs loaded into a worker, groups and drivers behind one way of calling. */
#pragma once

#include "gen/compile/loader.h"
#include "runtime/call.h"
#include "tuner/emulate/guest.h"

typedef struct {
    image *image;
    copt_entry group;                     /* one of these two is NULL */
    int (*driver)(const copt_call *call); /* it gets its own scratch from the runtime */
    copt_scratch_size scratch_size;       /* may be NULL */
    guest *guest;                         /* for emulated code, in place of all the above */
    bool threaded;
    bool uses_device; /* a group that does is run through device.h */
    int device_index;
} runnable;

bool runnable_load(const program *code, runnable *r, diag *d);

/* Turns to another entry of the objects that are loaded. A failure unloads them. */
bool runnable_aim(const program *code, runnable *r, diag *d);
bool runnable_emulate(arena *a, const program *code, const emulator *tools, runnable *r, diag *d);
void runnable_unload(runnable *r);

/* A call on `threads` threads of the runtime's pool, with no scratch yet. It sets the count that
 * drivers use, so calls that are prepared together must agree. */
copt_call call_prepare(const int64_t *sizes, void *const *arrays, int threads);

/* The bytes of scratch that the caller must supply; negative if no machine like this has them. */
int64_t runnable_scratch(const runnable *r, const copt_call *call);
#define STRAY_SCRATCH_WRITE "it writes outside its scratch memory"
#define TOO_MUCH_SCRATCH "it asks for more scratch memory than there is"

/* CPU seconds to allow besides, for what an OpenCL driver builds at a first launch. */
double runnable_grace(const runnable *r);

/* Makes the call `count` times, and gives the last status. */
int runnable_call(const runnable *r, const copt_call *call, int64_t count);
