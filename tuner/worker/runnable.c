#include "tuner/worker/runnable.h"

#include "runtime/cpu.h"
#include "runtime/runtime.h"
#include "tuner/machine/memory.h"

bool runnable_load(const program *code, runnable *r, diag *d) {
    *r = (runnable){.image = image_load(code->objects, code->object_count, copt_runtime_symbol, d)};
    return r->image && runnable_aim(code, r, d);
}

bool runnable_aim(const program *code, runnable *r, diag *d) {
    const object *first = &code->objects[0];
    *r = (runnable){.image = r->image};
    image_function entry = image_find(r->image, first->entry, d);
    if (entry && first->scratch) {
        r->scratch_size = (copt_scratch_size)image_find(r->image, first->scratch, d);
    }
    if (!entry || (first->scratch && !r->scratch_size)) {
        runnable_unload(r);
        return false;
    }
    if (code->is_driver) {
        r->driver = (int (*)(const copt_call *))entry;
    } else {
        r->group = (copt_entry)entry;
        r->device_index = first->device_index;
    }
    for (int i = 0; i < code->object_count; i++) {
        r->threaded |= code->objects[i].threaded;
        r->uses_device |= code->objects[i].for_device;
    }
    return true;
}

bool runnable_emulate(arena *a, const program *code, const emulator *tools, runnable *r, diag *d) {
    *r = (runnable){.guest = ARENA_NEW(a, guest, 1)};
    for (int i = 0; i < code->object_count; i++) {
        r->threaded |= code->objects[i].threaded;
    }
    return guest_start(code, tools, r->guest, d);
}

void runnable_unload(runnable *r) {
    if (r->guest) {
        guest_stop(r->guest);
    }
    image_unload(r->image);
    *r = (runnable){0};
}

copt_call call_prepare(const int64_t *sizes, void *const *arrays, int threads) {
    copt_choose_threads(threads);
    return (copt_call){.sizes = sizes,
                       .arrays = arrays,
                       .parallel = copt_parallel_for,
                       .threads = copt_thread_count(threads),
                       .claim_tiles = copt_cpu_claim_tiles};
}

enum { MODEST_SCRATCH = 16 << 20 }; /* not worth asking the system about */

int64_t runnable_scratch(const runnable *r, const copt_call *call) {
    int64_t bytes = r->scratch_size ? r->scratch_size(call) : 0;
    /* The system would grant more, and then kill the worker for touching it. */
    return bytes > MODEST_SCRATCH && (double)bytes > machine_memory() / 2 ? -1 : bytes;
}

double runnable_grace(const runnable *r) {
    return r->uses_device ? 20 : 0;
}

/* This is the timed loop, so it is optimised in every kind of build. */
__attribute__((aligned(64))) int runnable_call(const runnable *r, const copt_call *call,
                                               int64_t count) {
    int status = 0;
    copt_entry group = r->group;
    int (*driver)(const copt_call *) = r->driver;
    if (group) {
        for (; count > 0; count--) {
            group(call);
        }
    } else {
        for (; count > 0; count--) {
            status = driver(call);
        }
    }
    return status;
}
