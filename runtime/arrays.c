/* Memory for the user's arrays. Sizes are rounded up to a class, and a freed block waits in its
 * class's list with its pages in place, so a repeated request costs no system call and no fault. */
#include "runtime/runtime.h"

#include <pthread.h>
#include <stdalign.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    LINE = 64,
    SMALL_PAGE = 4096,
    LEAST_MAPPED = 128 << 10,
    HUGE_PAGE = 2 << 20,
    STEP_BITS = 3, /* eight classes from one power of two to the next */
    CLASS_COUNT = 64 << STEP_BITS,
};

/* It lies just before the bytes that the user gets. */
typedef struct header {
    alignas(LINE) struct header *next; /* while it waits */
    struct header **list;
    size_t bytes;
    void *mapping; /* NULL if the block is the C library's */
} header;

static struct {
    pthread_mutex_t lock;
    size_t cap, held, used, most_used; /* `held` is what is used and what waits */
    header *waiting[CLASS_COUNT];
} arrays; /* an initialiser would put the lists in the file; a zeroed mutex is an unlocked one */

static void lock(void) {
    pthread_mutex_lock(&arrays.lock);
}

static void unlock(void) {
    pthread_mutex_unlock(&arrays.lock);
}

__attribute__((constructor)) static void watch_for_forks(void) {
    (void)pthread_atfork(lock, unlock, unlock);
}

/* Rounds `*bytes` up, by an eighth at most, and gives the list of that size. */
static header **classify(size_t *bytes) {
    size_t last = (*bytes < LINE ? LINE : *bytes) - 1;
    int shift = 63 - __builtin_clzl(last) - STEP_BITS;
    size_t steps = last >> shift;
    *bytes = (steps + 1) << shift;
    return &arrays.waiting[((size_t)shift << STEP_BITS) + steps];
}

/* A mapped block starts on such a boundary, after as many bytes that stay untouched but for its
 * header. A huge page is thus never spent on the header, or on a ragged end. */
static size_t boundary_of(size_t bytes) {
    return bytes >= HUGE_PAGE ? HUGE_PAGE : SMALL_PAGE;
}

static void touch_piece(const void *start, int64_t piece, int worker) {
    (void)worker;
    const header *h = (const header *)start - 1;
    size_t size = boundary_of(h->bytes);
    size_t first = (size_t)piece * size;
    for (size_t at = first; at < first + size && at < h->bytes; at += SMALL_PAGE) {
        ((volatile char *)start)[at] = 0;
    }
}

/* A page lies in the node of the thread that touches it first. The pool gives each thread the same
 * contiguous share here as in a kernel's loop over the array. */
static void touch(header *h) {
    size_t size = boundary_of(h->bytes);
    copt_shared.parallel(copt_shared.thread_count(COPT_MAX_THREADS),
                         (int64_t)((h->bytes + size - 1) / size), touch_piece, h + 1);
}

static header *obtain(size_t bytes, header **list) {
    header *h = NULL;
    char *mapping = NULL;
    if (bytes < LEAST_MAPPED) {
        h = aligned_alloc(LINE, (bytes + sizeof *h + LINE - 1) / LINE * LINE);
    } else {
        size_t boundary = boundary_of(bytes);
        mapping = mmap(NULL, bytes + boundary, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
                       -1, 0);
        if (mapping == MAP_FAILED) {
            return NULL;
        }
        char *start = mapping + boundary - ((uintptr_t)mapping & (boundary - 1));
        (void)madvise(start, bytes, MADV_HUGEPAGE);
        h = (header *)start - 1;
    }
    if (h) {
        *h = (header){NULL, list, bytes, mapping};
    }
    return h;
}

/* Gives waiting blocks back to the system, the largest first, until no more than `most` is held. */
static void shed(size_t most) {
    for (int i = CLASS_COUNT - 1; i >= 0; i--) {
        for (header *h; arrays.held > most && (h = arrays.waiting[i]);) {
            arrays.waiting[i] = h->next;
            arrays.held -= h->bytes;
            if (h->mapping) {
                munmap(h->mapping, h->bytes + boundary_of(h->bytes));
            } else {
                free(h);
            }
        }
    }
}

/* Sizes that change would otherwise leave blocks waiting in every class. */
static size_t most_held(size_t used) {
    size_t ample = 2 * (used > arrays.most_used ? used : arrays.most_used);
    return arrays.cap && arrays.cap < ample ? arrays.cap : ample;
}

static header *add_block(size_t bytes, header **list) {
    size_t most = most_held(arrays.used + bytes);
    if (arrays.used + bytes > most) {
        return NULL;
    }
    shed(most - bytes);
    header *h = obtain(bytes, list);
    if (!h) {
        shed(0);
        h = obtain(bytes, list);
    }
    arrays.held += h ? bytes : 0;
    return h;
}

static void *allocate(size_t bytes) {
    if (bytes > SIZE_MAX / 8) {
        return NULL;
    }
    header **list = classify(&bytes);
    lock();
    header *h = *list;
    bool is_new = !h;
    if (is_new) {
        h = add_block(bytes, list);
    } else {
        *list = h->next;
    }
    arrays.used += h ? bytes : 0;
    arrays.most_used = arrays.used > arrays.most_used ? arrays.used : arrays.most_used;
    unlock();
    if (h && is_new && h->mapping) {
        touch(h);
    }
    return h ? h + 1 : NULL;
}

static void release(void *memory) {
    header *h = (header *)memory - 1;
    lock();
    h->next = *h->list;
    *h->list = h;
    arrays.used -= h->bytes;
    if (arrays.cap && arrays.held > arrays.cap) {
        shed(arrays.cap);
    }
    unlock();
}

static void choose_cap(size_t bytes) {
    lock();
    arrays.cap = bytes;
    shed(most_held(0));
    unlock();
}

static size_t trim(void) {
    lock();
    shed(0);
    size_t used = arrays.most_used = arrays.used;
    unlock();
    return used;
}

/* At dlclose, and at exit. */
__attribute__((destructor)) static void free_waiting_blocks(void) {
    trim();
}

COPT_WEAK const copt_array_table copt_arrays = {sizeof(copt_array_table), allocate, release,
                                                choose_cap, trim};

/* Another copy's table may replace the one above, so the compiler must not read through to it. */
static const copt_array_table *const volatile table = &copt_arrays;

COPT_WEAK void *copt_alloc_array(size_t bytes) {
    return table->allocate(bytes);
}

COPT_WEAK void copt_free_array(void *memory) {
    if (memory) {
        table->release(memory);
    }
}

COPT_WEAK void copt_set_memory_cap(size_t bytes) {
    table->choose_cap(bytes);
}

COPT_WEAK size_t copt_trim_memory(void) {
    return table->trim();
}
