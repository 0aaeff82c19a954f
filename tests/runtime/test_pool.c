#include "base/file.h"
#include "runtime/runtime.h"

#include <criterion/criterion.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

enum { THREADS = 3, TASKS = 300 };

typedef struct {
    pthread_barrier_t start;
    int slow_worker;
    int runs[THREADS];
    pid_t ids[THREADS];
    atomic_int done;
} race;

/* The slow worker stays in its first task until every other task is done. */
static void run_task(const void *context, int64_t task, int worker) {
    (void)task;
    race *r = (race *)context;
    if (r->runs[worker]++ == 0) {
        r->ids[worker] = gettid();
        pthread_barrier_wait(&r->start);
    }
    for (int waits = 0; worker == r->slow_worker && r->done < TASKS - 1 && waits < 500; waits++) {
        usleep(10000);
    }
    r->done++;
}

static void run_race(race *r) {
    pthread_barrier_init(&r->start, NULL, THREADS);
    copt_parallel_for(THREADS, TASKS, run_task, r);
    pthread_barrier_destroy(&r->start);
}

Test(pool, the_others_take_the_share_of_a_slow_thread_be_it_the_caller_or_a_worker) {
    for (int slow = 0; slow < THREADS; slow++) {
        race r = {.slow_worker = slow};
        run_race(&r);
        cr_expect_eq(r.runs[slow], 1);
        cr_expect_eq(r.done, TASKS);
    }
}

static const char *status_of(arena *a, pid_t thread) {
    diag d = diag_new(a);
    bytes status;
    cr_assert(file_read(a, arena_format(a, "/proc/self/task/%d/status", thread), &status,
                        FAULT_ENVIRONMENT, &d));
    return status.data;
}

static const char *switches_of(arena *a, pid_t thread) {
    return strstr(status_of(a, thread), "voluntary_ctxt_switches");
}

Test(pool, workers_fall_asleep_after_a_call_and_do_not_wake_by_themselves) {
    arena *a = arena_create();
    race r = {.slow_worker = -1};
    run_race(&r);
    for (int worker = 1; worker < THREADS; worker++) {
        for (int waits = 0; !strstr(status_of(a, r.ids[worker]), "S (sleeping)"); waits++) {
            cr_assert_lt(waits, 500);
            usleep(10000);
        }
        usleep(20000);
        const char *before = switches_of(a, r.ids[worker]);
        usleep(50000);
        cr_expect_str_eq(switches_of(a, r.ids[worker]), before);
    }
    arena_destroy(a);
}
