#include "tuner/verify/guard.h"

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

/* Address space only. It is wide because a stray row or plane lands far beyond the next page. */
enum { GUARD_BYTES = 16 << 20 };

bool guarded_reserve(guarded *g, size_t bytes, size_t alignment) {
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    const size_t slack = alignment > page ? alignment : 0;
    if (bytes > SIZE_MAX / 4 || slack > SIZE_MAX / 4) {
        guarded_release(g);
        return false;
    }
    const size_t capacity = (bytes + slack + page - 1) / page * page;
    if (g->start && g->capacity >= capacity) {
        return true;
    }
    guarded_release(g);
    unsigned char *mapping = mmap(NULL, capacity + (2 * (size_t)GUARD_BYTES), PROT_NONE,
                                  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) {
        return false;
    }
    *g = (guarded){.start = mapping + GUARD_BYTES, .capacity = capacity};
    if (mprotect(g->start, capacity, PROT_READ | PROT_WRITE) != 0) {
        guarded_release(g);
        return false;
    }
    return true;
}

void guarded_release(guarded *g) {
    if (g->start) {
        munmap(g->start - GUARD_BYTES, g->capacity + (2 * (size_t)GUARD_BYTES));
    }
    *g = (guarded){0};
}

void *guarded_place(const guarded *g, size_t bytes, size_t alignment, guard_side side) {
    if (side == GUARD_LOWER) {
        return g->start + (-(uintptr_t)g->start & (alignment - 1));
    }
    unsigned char *flush = g->start + g->capacity - bytes;
    return flush - ((uintptr_t)flush & (alignment - 1));
}
