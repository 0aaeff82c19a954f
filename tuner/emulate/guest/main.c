/* The guest: a program with no C library, which lld joins to the code under test and qemu runs. It
 * stands in for the runtime, and makes the calls of order.h between guard pages. */
#include "runtime/cpu.h"
#include "runtime/profile.h"
#include "runtime/runtime.h"
#include "tuner/emulate/guest/order.h"
#include "tuner/emulate/guest/system.h"

#include <stdbool.h>

enum { GUARD_BYTES = 1 << 20, POISON = 0xff, SCRATCH_ALIGNMENT = 64, MOST_BLOCKS = 256 };

/* The linker makes these the entry and the scratch size of the code under test. */
int guest_subject(const copt_call *call);
int64_t guest_subject_scratch(const copt_call *call);

typedef struct {
    char *memory; /* first, as in the runtime's scratch */
    char *pages;
    int64_t used, capacity;
} block;

/* Code under test reaches its runtime with no context, so the call in hand is global. */
static struct {
    guest_order order;
    _Atomic int threads, counting;
    int block_count;
    block blocks[MOST_BLOCKS];
} current; // NOLINT(*-avoid-non-const-global-variables)

void *memset(void *to, int value, size_t size) {
    for (size_t i = 0; i < size; i++) {
        ((unsigned char *)to)[i] = (unsigned char)value;
    }
    return to;
}

void *memmove(void *to, const void *from, size_t size) {
    for (size_t i = 0; i < size; i++) {
        size_t at = (uintptr_t)to < (uintptr_t)from ? i : size - 1 - i;
        ((char *)to)[at] = ((const char *)from)[at];
    }
    return to;
}

void *memcpy(void *to, const void *from, size_t size) {
    return memmove(to, from, size);
}

static _Noreturn void leave(void) {
    SYSTEM_CALL(CALL_EXIT_GROUP, 0);
    __builtin_unreachable();
}

static void move_bytes(int64_t direction, void *data, int64_t size) {
    for (int64_t done = 0, count; done < size; done += count) {
        count = SYSTEM_CALL(direction, GUEST_CHANNEL, (int64_t)data + done, size - done);
        if (count <= 0) {
            leave();
        }
    }
}

static void move_message(int64_t direction, void *data, int64_t size) {
    int64_t length = size;
    move_bytes(direction, &length, sizeof length);
    move_bytes(direction, data, size);
}

/* It lasts until the call is answered. */
static block *map_block(int64_t bytes) {
    int64_t page = current.order.page_bytes;
    int64_t capacity = (bytes + page - 1) / page * page;
    /* qemu's masked loads read their idle lanes too, so AVX code may read its guards. */
    int64_t guards = current.order.features & COPT_CPU_AVX ? READ_ONLY : NO_ACCESS;
    int64_t start =
        SYSTEM_CALL(CALL_MMAP, 0, capacity + (2L * GUARD_BYTES), guards, PRIVATE_ANONYMOUS, -1);
    if (start < 0 || current.block_count == MOST_BLOCKS ||
        (capacity > 0 &&
         SYSTEM_CALL(CALL_MPROTECT, start + GUARD_BYTES, capacity, READ_AND_WRITE) < 0)) {
        leave();
    }
    char *pages = (char *)start + GUARD_BYTES;
    current.blocks[current.block_count] = (block){pages, pages, capacity, capacity};
    return &current.blocks[current.block_count++];
}

static char **acquire_scratch(int64_t bytes) {
    if (bytes < 0) {
        return NULL;
    }
    block *b = map_block(bytes);
    memset(b->pages, POISON, (size_t)b->capacity);
    b->used = bytes;
    b->memory += current.order.scratch_is_low ? 0 : (b->capacity - bytes) & -SCRATCH_ALIGNMENT;
    return &b->memory;
}

static void release_scratch(char **memory) {
    (void)memory;
}

static bool is_poisoned(const char *from, const char *to) {
    while (from < to && (unsigned char)*from == POISON) {
        from++;
    }
    return from == to;
}

/* Backwards, since tasks may run in any order. */
static void run_tasks(int threads, int64_t count, copt_task task, const void *context) {
    for (int64_t i = count - 1; i >= 0; i--) {
        task(context, i, (int)(i % threads));
    }
}

static const _Atomic int *counting(void) {
    return &current.counting;
}

const copt_table copt_shared = {.size = sizeof(copt_table),
                                .parallel = run_tasks,
                                .thread_setting = &current.threads,
                                .scratch_acquire = acquire_scratch,
                                .scratch_release = release_scratch};

const copt_profile_table copt_profiler = {.size = sizeof(copt_profile_table), .setting = counting};

uint64_t copt_cpu_features(void) {
    return current.order.features;
}

uint32_t copt_cpu_identity(void) {
    return 0;
}

int copt_cpu_claim_tiles(void) {
    return 0;
}

/* Stands in for the scratch size of a group that has none. */
int64_t guest_no_scratch(const copt_call *call) {
    (void)call;
    return 0;
}

static int call_subject(copt_call *call) {
    if (current.order.is_driver) {
        return guest_subject(call);
    }
    char **scratch = acquire_scratch(guest_subject_scratch(call));
    if (!scratch) {
        return COPT_ERROR_MEMORY;
    }
    call->scratch = *scratch;
    guest_subject(call);
    return 0;
}

static void serve_call(void) {
    const guest_order *order = &current.order;
    move_message(CALL_READ, &current.order, sizeof current.order);
    current.threads = (int)order->threads;
    int64_t *sizes = (int64_t *)map_block(order->size_count * (int64_t)sizeof *sizes)->pages;
    void **arrays = (void **)map_block(order->array_count * (int64_t)sizeof *arrays)->pages;
    move_message(CALL_READ, sizes, order->size_count * (int64_t)sizeof *sizes);
    const block *first_array = &current.blocks[current.block_count];
    for (int i = 0; i < order->array_count; i++) {
        guest_array place = {0};
        move_message(CALL_READ, &place, sizeof place);
        const block *b = map_block(place.bytes);
        move_message(CALL_READ, b->pages, b->capacity);
        arrays[i] = place.bytes > 0 ? b->pages + place.offset : NULL;
    }
    copt_call call = {
        .sizes = sizes, .arrays = arrays, .parallel = run_tasks, .threads = (int)order->threads};
    guest_result result = {.status = call_subject(&call)};
    for (const block *b = current.blocks; b < current.blocks + current.block_count; b++) {
        result.strayed |= !is_poisoned(b->pages, b->memory) ||
                          !is_poisoned(b->memory + b->used, b->pages + b->capacity);
    }
    move_message(CALL_WRITE, &result, sizeof result);
    for (int i = 0; i < order->array_count; i++) {
        move_message(CALL_WRITE, first_array[i].pages, first_array[i].capacity);
    }
    for (; current.block_count > 0; current.block_count--) {
        const block *b = &current.blocks[current.block_count - 1];
        SYSTEM_CALL(CALL_MUNMAP, (int64_t)b->pages - GUARD_BYTES, b->capacity + (2L * GUARD_BYTES));
    }
}

ENTRY_POINT _Noreturn void guest_start(void) {
    /* Crashes are routine here, and qemu would tell of each and dump its core. */
    const uint64_t no_core[2] = {0, 0};
    SYSTEM_CALL(CALL_SETRLIMIT, CORE_LIMIT, (int64_t)no_core);
    SYSTEM_CALL(CALL_CLOSE, STANDARD_ERROR);
    SYSTEM_CALL(CALL_PRCTL, SET_PARENT_DEATH_SIGNAL, KILL_SIGNAL);
    for (;;) {
        serve_call();
    }
}
