/* Scratch memory. Blocks belong to the process rather than to threads, so there are only as many
 * as calls ever ran at once. A thread goes back to the block that it used last, which is then
 * still in its cache and contended by nobody. */
#include "runtime/runtime.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { KEPT_BLOCKS = 512, SMALL_PAGE = 4096, HUGE_PAGE = 2 << 20 };

typedef struct {
    alignas(128) char *memory; /* first, so that its address stands for the block */
    size_t capacity;
    atomic_bool taken;
    bool temporary; /* made for a call that found every kept block taken */
} block;

static block blocks[KEPT_BLOCKS];
static atomic_int blocks_used;
static _Thread_local int last_block;

static bool try_take(block *b) {
    return !atomic_load_explicit(&b->taken, memory_order_relaxed) &&
           !atomic_exchange_explicit(&b->taken, true, memory_order_acquire);
}

static block *take_another(void) {
    for (int i = 0; i < KEPT_BLOCKS; i++) {
        if (try_take(&blocks[i])) {
            int used = atomic_load(&blocks_used);
            while (used <= i && !atomic_compare_exchange_weak(&blocks_used, &used, i + 1)) {
            }
            last_block = i;
            return &blocks[i];
        }
    }
    block *b = aligned_alloc(alignof(block), sizeof(block));
    if (b) {
        *b = (block){.temporary = true};
    }
    return b;
}

static bool allocate(block *b, size_t bytes) {
    size_t page = bytes >= HUGE_PAGE / 2 ? HUGE_PAGE : SMALL_PAGE;
    size_t rounded = (bytes / page + 1) * page;
    b->memory = aligned_alloc(page, rounded);
    b->capacity = b->memory ? rounded : 0;
    if (b->memory && page == HUGE_PAGE) {
        (void)madvise(b->memory, rounded, MADV_HUGEPAGE);
    }
    return b->memory != NULL;
}

/* By half at least, so that a size that creeps up from call to call seldom allocates. */
static bool grow(block *b, size_t bytes) {
    size_t ample = b->capacity + b->capacity / 2;
    free(b->memory);
    return (ample > bytes && allocate(b, ample)) || allocate(b, bytes);
}

COPT_WEAK char **copt_scratch_acquire(int64_t bytes) {
    if (bytes < 0) {
        return NULL;
    }
    block *b = &blocks[last_block];
    if (!try_take(b)) {
        b = take_another();
    }
    if (b && (!b->memory || b->capacity < (size_t)bytes) && !grow(b, bytes)) {
        copt_scratch_release(&b->memory);
        return NULL;
    }
    return (char **)b;
}

COPT_WEAK void copt_scratch_release(char **memory) {
    block *b = (block *)memory;
    if (b->temporary) {
        free(b->memory);
        free(b); /* NOLINT(clang-analyzer-unix.Malloc): no kept block is temporary */
    } else {
        atomic_store_explicit(&b->taken, false, memory_order_release);
    }
}

/* At dlclose, and at exit, when other threads may still be in a call. */
__attribute__((destructor)) static void free_idle_blocks(void) {
    for (int i = 0; i == 0 || i < atomic_load(&blocks_used); i++) {
        if (try_take(&blocks[i])) {
            free(blocks[i].memory);
            blocks[i].memory = NULL;
            blocks[i].capacity = 0;
            atomic_store(&blocks[i].taken, false);
        }
    }
}
