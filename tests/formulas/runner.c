#include "tests/formulas/runner.h"

#include "runtime/cpu.h"
#include "runtime/runtime.h"
#include "tuner/reference/layout.h"
#include "tuner/worker/device.h"

#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 64, FENCE_BYTES = 4096, POISON = 0xFF, FENCE = 0xA5 };

/* NULL if it cannot be had. */
static char *fenced_block(int64_t size) {
    void *block = NULL;
    if (size < 0 || posix_memalign(&block, ALIGNMENT, (size_t)size + FENCE_BYTES) != 0) {
        return NULL;
    }
    memset(block, POISON, (size_t)size);
    memset((char *)block + size, FENCE, FENCE_BYTES);
    return block;
}

/* Frees the block, and tells whether its fence was whole. */
static bool release_block(char *block, int64_t size) {
    bool whole = block != NULL;
    for (int i = 0; whole && i < FENCE_BYTES; i++) {
        whole = (unsigned char)block[size + i] == FENCE;
    }
    free(block);
    return whole;
}

static void run_backwards(int threads, int64_t count, copt_task task, const void *context) {
    for (int64_t i = count - 1; i >= 0; i--) {
        task(context, i, (int)(i % threads));
    }
}

int run_group(void *runner, const int64_t *sizes, void *const *arrays) {
    group_runner *r = runner;
    if (r->device) {
        device_group code = {r->entry, r->scratch_size, false};
        r->failure = device_run_once(r->arena, r->device->index, r->kernel, &code, sizes, arrays,
                                     r->backwards);
        return r->failure.outcome == OUTCOME_OK ? 0 : RUN_OVERRUN;
    }
    copt_call call = {.sizes = sizes,
                      .arrays = arrays,
                      .parallel = r->backwards ? run_backwards : copt_parallel_for,
                      .threads = r->threads,
                      .claim_tiles = copt_cpu_claim_tiles};
    int64_t size = r->scratch_size ? r->scratch_size(&call) : 0;
    call.scratch = fenced_block(size);
    if (call.scratch) {
        r->entry(&call);
    }
    return release_block(call.scratch, size) ? 0 : RUN_OVERRUN;
}

bindings call_bindings(arena *a, const array *declared, int count, const int64_t *sizes,
                       void *const *arrays) {
    int64_t *scalars = ARENA_NEW(a, int64_t, count);
    for (int i = 0; i < count && declared[i].role == ROLE_INPUT; i++) {
        if (declared[i].rank == 0 && !type_table[declared[i].type].is_float) {
            scalars[i] = element_read(declared[i].type, arrays[i], 0).first;
        }
    }
    return (bindings){.sizes = sizes, .scalars = scalars};
}

static int64_t dense_bytes(const array *x, const bindings *values) {
    int64_t size = type_table[x->type].bytes;
    for (int d = 0; d < x->rank; d++) {
        int64_t extent = -1;
        expr_evaluate(x->extents[d], values, &extent);
        size *= extent;
    }
    return size;
}

int run_plan(void *runner, const int64_t *sizes, void *const *arrays) {
    const plan_runner *r = runner;
    const plan *p = r->plan;
    arena *a = arena_create();
    bindings values = call_bindings(a, p->arrays, p->array_count, sizes, arrays);
    int64_t *slot_bytes = ARENA_NEW(a, int64_t, p->slot_count);
    for (int i = 0; i < p->array_count; i++) {
        if (p->slots[i] >= 0 && dense_bytes(&p->arrays[i], &values) > slot_bytes[p->slots[i]]) {
            slot_bytes[p->slots[i]] = dense_bytes(&p->arrays[i], &values);
        }
    }
    char **slots = ARENA_NEW(a, char *, p->slot_count);
    int status = 0;
    for (int i = 0; i < p->slot_count; i++) {
        slots[i] = fenced_block(slot_bytes[i]);
        status = slots[i] ? status : RUN_OVERRUN;
    }
    for (int g = 0; status == 0 && g < p->group_count; g++) {
        int count = kernel_argument_count(p->groups[g].kernel);
        void **own = ARENA_NEW(a, void *, count);
        for (int i = 0; i < count; i++) {
            int number = p->groups[g].arrays[i];
            own[i] = p->slots[number] >= 0 ? slots[p->slots[number]] : arrays[number];
        }
        status = r->run(r->runners[g], sizes, own);
    }
    for (int i = 0; i < p->slot_count; i++) {
        status = release_block(slots[i], slot_bytes[i]) ? status : RUN_OVERRUN;
    }
    arena_destroy(a);
    return status;
}
