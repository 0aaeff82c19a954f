#include "libcopt/api/code.h"

#include "runtime/opencl/site.h"
#include "runtime/profile.h"
#include "runtime/runtime.h"

#include <stdatomic.h>
#include <string.h>

struct loaded_code {
    arena *arena;
    image *image;
    atomic_int holders;
};

/* Unlike a worker's calls, these are the user's, and are counted with those of other libraries. */
static const void *resolve(const char *name) {
    return strcmp(name, "copt_profiler") == 0 ? &copt_profiler : copt_runtime_symbol(name);
}

loaded_code *code_load(const object *objects, int count, diag *d) {
    image *linked = image_load(objects, count, resolve, d);
    if (!linked) {
        return NULL;
    }
    arena *a = arena_create();
    loaded_code *code = ARENA_NEW(a, loaded_code, 1);
    *code = (loaded_code){a, linked, 1};
    return code;
}

loaded_code *code_hold(loaded_code *code) {
    atomic_fetch_add(&code->holders, 1);
    return code;
}

void code_release(loaded_code *code) {
    if (code && atomic_fetch_sub(&code->holders, 1) == 1) {
        bytes memory = image_memory(code->image);
        copt_cl_forget_sources(memory.data, memory.size);
        image_unload(code->image);
        arena_destroy(code->arena);
    }
}

image_function code_find(loaded_code *code, const char *name, diag *d) {
    return image_find(code->image, name, d);
}
