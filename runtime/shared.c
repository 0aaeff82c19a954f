/* The table that all copies of the runtime share, and the public functions that go through it. */
#include "runtime/runtime.h"

COPT_WEAK const copt_table copt_shared = {
    .size = sizeof(copt_table),
    .parallel = copt_parallel_for,
    .thread_setting = &copt_thread_setting,
    .thread_count = copt_thread_count,
    .scratch_acquire = copt_scratch_acquire,
    .scratch_release = copt_scratch_release,
    .choose_threads = copt_choose_threads,
    .choose_executor = copt_choose_executor,
    .choose_seating = copt_choose_seating,
};

/* Another copy's table may replace the one above, so the compiler must not read through to it. */
static const copt_table *const volatile table = &copt_shared;

COPT_WEAK int copt_set_threads(int count) {
    if (count < 0) {
        return COPT_ERROR_SIZE;
    }
    table->choose_threads(count);
    return 0;
}

COPT_WEAK void copt_set_executor(copt_executor executor, void *pool) {
    table->choose_executor(executor, pool);
}
