/* Sends a parallel loop to the application's executor, to the pool, or down the caller's thread. */
#include "runtime/pool.h"
#include "runtime/processor.h"

#include <stdatomic.h>

enum { PIECES_PER_THREAD = 64 };

/* `version` is odd while the pair is being changed, so a reader never mixes two settings. */
static struct {
    atomic_uint version;
    _Atomic(copt_executor) run;
    void *_Atomic pool;
} executor;

COPT_WEAK void copt_choose_executor(copt_executor run, void *pool) {
    while (atomic_fetch_or(&executor.version, 1) & 1) {
        spin_pause();
    }
    atomic_store(&executor.run, run);
    atomic_store(&executor.pool, pool);
    atomic_fetch_add(&executor.version, 1);
}

/* NULL also in the moment that the setting changes: waiting for that could hang a forked child. */
static copt_executor current_executor(void **pool) {
    unsigned version = atomic_load(&executor.version);
    copt_executor run = atomic_load(&executor.run);
    *pool = atomic_load(&executor.pool);
    return version % 2 == 0 && version == atomic_load(&executor.version) ? run : NULL;
}

typedef struct {
    copt_range range;
    int64_t piece_tasks;
    uint32_t float_mode;
    _Atomic uint64_t next;
} executor_job;

/* An executor gives no thread a fixed place, so there are no shares: all draw from one counter. */
static void work_for_executor(void *opaque, int worker) {
    executor_job *job = opaque;
    uint32_t own_state = float_state();
    set_float_state(job->float_mode);
    uint64_t end = job->range.end;
    for (uint64_t first; (first = atomic_fetch_add(&job->next, job->piece_tasks)) < end;) {
        for (uint64_t task = first; task < first + job->piece_tasks && task < end; task++) {
            job->range.task(job->range.context, (int64_t)task, worker);
        }
    }
    set_float_state(own_state);
}

static int useful_threads(int threads, const copt_range *range) {
    int64_t tasks = range->end - range->first;
    threads = threads < COPT_MAX_THREADS ? threads : COPT_MAX_THREADS;
    return tasks < threads ? (int)tasks : threads;
}

static bool try_threads(int threads, const copt_range *range) {
    void *pool;
    copt_executor run = current_executor(&pool);
    if (!run) {
        return copt_pool_try(threads, range);
    }
    int64_t piece_tasks = (range->end - range->first) / threads / PIECES_PER_THREAD + 1;
    executor_job job = {*range, piece_tasks, float_mode(), range->first};
    run(pool, threads, work_for_executor, &job);
    return true;
}

/* A caller that finds the pool taken works alone, and tries again after each task. */
COPT_WEAK void copt_parallel_for(int threads, int64_t count, copt_task task, const void *context) {
    for (copt_range left = {task, context, 0, count}; left.first < count; left.first++) {
        int useful = useful_threads(threads, &left);
        if (useful > 1 && try_threads(useful, &left)) {
            return;
        }
        task(context, left.first, 0);
    }
}
