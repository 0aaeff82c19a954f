/* Threads and scratch memory, as drivers and the tuner use them.
 *
 * Every generated library carries a copy of the runtime. The linker picks one copy's `copt_shared`,
 * and all drivers and public functions go through it, so a program has one pool. */
#pragma once

#include "runtime/call.h"
#include "runtime/linkage.h"
#include "runtime/public.h"

#include <stddef.h>

enum { COPT_MAX_THREADS = 512 };

struct copt_seating; /* see pinning.h */

/* Other versions of copt read this table, so entries are only ever added at its end, and code that
 * uses a later one checks `size` first. gen/package/driver.c spells its start. */
typedef struct {
    size_t size; /* of the table, in bytes */
    copt_parallel parallel;
    const _Atomic int *thread_setting;
    int (*thread_count)(int tuned);
    char **(*scratch_acquire)(int64_t bytes);
    void (*scratch_release)(char **memory);
    void (*choose_threads)(int count);
    void (*choose_executor)(copt_executor executor, void *pool);
    void (*choose_seating)(const struct copt_seating *seating);
} copt_table;

extern const copt_table copt_shared;

/* The allocator of the user's arrays is shared in the same way. Its table is apart so that only a
 * program that calls it links it. */
typedef struct {
    size_t size; /* of the table, in bytes */
    void *(*allocate)(size_t bytes);
    void (*release)(void *memory);
    void (*choose_cap)(size_t bytes);
    size_t (*trim)(void);
} copt_array_table;

extern const copt_array_table copt_arrays;

/* A copt_parallel, on the application's executor if it set one and else on the pool. Tasks run in
 * the caller's rounding and flush-to-zero modes. Safe from many threads, from a task, and after
 * fork. */
void copt_parallel_for(int threads, int64_t count, copt_task task, const void *context)
    COPT_INNER(copt_parallel_for);
void copt_choose_executor(copt_executor run, void *pool) COPT_INNER(copt_choose_executor);

/* Each worker moves before its next loop. With NULL, it may again run wherever the process may. */
void copt_choose_seating(const struct copt_seating *seating) COPT_INNER(copt_choose_seating);

/* An exact thread count if positive, and minus a cap on the tuned count if negative. Drivers read
 * it to save a call. While it is 0, they must ask copt_thread_count. */
extern _Atomic int copt_thread_setting COPT_INNER(copt_thread_setting);

/* The threads for a kernel that was tuned for `tuned`: from 1 to COPT_MAX_THREADS. */
int copt_thread_count(int tuned) COPT_INNER(copt_thread_count);
void copt_choose_threads(int count) COPT_INNER(copt_choose_threads);

/* The cores that the process may use, by its affinity mask and its control group's CPU quota. */
int copt_core_count(void) COPT_INNER(copt_core_count);

/* The quota alone, rounded up, from /proc and /sys under the folder `root`. INT_MAX if none. */
int copt_quota_cores(const char *root) COPT_INNER(copt_quota_cores);

/* `*memory` holds at least `bytes`, aligned to 64 bytes, until `memory` is released. Blocks
 * are kept for later calls. NULL if `bytes` is negative or cannot be had. */
char **copt_scratch_acquire(int64_t bytes) COPT_INNER(copt_scratch_acquire);
void copt_scratch_release(char **memory) COPT_INNER(copt_scratch_release);

/* The address of a runtime symbol that a driver may need, by its name in the driver's object, or
 * NULL. For loading drivers into this process; it is no part of generated libraries. */
const void *copt_runtime_symbol(const char *name);
