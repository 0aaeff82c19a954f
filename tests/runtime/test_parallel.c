#include "runtime/runtime.h"

#include <criterion/criterion.h>
#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    int threads;
    int *runs; /* by task; plain, so that a sanitizer checks the ordering too */
    atomic_bool held[COPT_MAX_THREADS];
    atomic_bool broken;
} tally;

static void count_run(const void *context, int64_t task, int worker) {
    tally *t = (tally *)context;
    if (worker < 0 || worker >= t->threads || atomic_exchange(&t->held[worker], true)) {
        t->broken = true;
        return;
    }
    t->runs[task]++;
    t->held[worker] = false;
}

static bool runs_each_once(int threads, int count) {
    tally t = {.threads = threads, .runs = calloc(count + 1, sizeof(int))};
    copt_parallel_for(threads, count, count_run, &t);
    bool once = !t.broken;
    for (int i = 0; i <= count; i++) {
        once &= t.runs[i] == (i < count);
    }
    free(t.runs);
    return once;
}

static bool survives_many_loops(void) {
    bool right = true;
    for (int round = 0; round < 500; round++) {
        right &= runs_each_once(1 + round % 7, round % 41);
    }
    return right && runs_each_once(3, 100003);
}

Test(parallel, every_task_runs_once_on_a_worker_of_its_own) {
    cr_expect(survives_many_loops());
}

static void *call_from_thread(void *right) {
    *(bool *)right = survives_many_loops();
    return NULL;
}

Test(parallel, sixteen_callers_share_the_pool) {
    pthread_t callers[16];
    bool right[16];
    for (int i = 0; i < 16; i++) {
        cr_assert_eq(pthread_create(&callers[i], NULL, call_from_thread, &right[i]), 0);
    }
    for (int i = 0; i < 16; i++) {
        pthread_join(callers[i], NULL);
        cr_expect(right[i]);
    }
}

static void nest(const void *right, int64_t task, int worker) {
    (void)worker;
    ((bool *)right)[task] = runs_each_once(4, 50);
}

Test(parallel, a_task_may_start_a_loop) {
    bool right[3] = {0};
    copt_parallel_for(3, 3, nest, right);
    cr_expect(right[0] && right[1] && right[2]);
}

enum { GUESTS = 7 };

/* No task ends before all have begun, which takes a thread for each. */
typedef struct {
    pthread_barrier_t barrier;
    float third[GUESTS];
    bool blocks_interrupts[GUESTS];
} meeting;

static void attend(const void *context, int64_t task, int worker) {
    meeting *m = (meeting *)context;
    volatile float three = 3;
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    m->third[task] = 1 / three;
    m->blocks_interrupts[worker] = sigismember(&blocked, SIGINT);
    pthread_barrier_wait(&m->barrier);
    usleep(worker == 0 ? 0 : 5000); /* long enough for the caller to fall asleep */
}

static void meet(meeting *m) {
    pthread_barrier_init(&m->barrier, NULL, GUESTS);
    copt_parallel_for(GUESTS, GUESTS, attend, m);
    pthread_barrier_destroy(&m->barrier);
}

Test(parallel, sleeping_workers_wake_and_round_as_the_caller_does) {
    meeting m;
    meet(&m);
    usleep(50000);
    fesetround(FE_DOWNWARD);
    meet(&m);
    cr_expect_eq(fegetround(), FE_DOWNWARD);
    for (int i = 0; i < GUESTS; i++) {
        cr_expect_eq(m.third[i], 0x1.555554p-2F);
        cr_expect_eq(m.blocks_interrupts[i], i != 0);
    }
}

static void expect_success_of(pid_t child) {
    int status = -1;
    cr_assert_eq(waitpid(child, &status, 0), child);
    cr_expect_eq(status, 0);
}

Test(parallel, a_forked_child_gets_workers_of_its_own) {
    meeting m;
    meet(&m);
    pid_t child = fork();
    if (child == 0) {
        meet(&m);
        _exit(!survives_many_loops());
    }
    expect_success_of(child);
}

Test(parallel, loops_run_when_no_thread_can_start) {
    pthread_attr_t too_large;
    pthread_attr_init(&too_large);
    pthread_attr_setstacksize(&too_large, (size_t)1 << 60);
    cr_assert_eq(pthread_setattr_default_np(&too_large), 0);
    cr_expect(survives_many_loops());
}

static void run_backwards(void *calls, int count, copt_work work, void *job) {
    ++*(int *)calls;
    while (count-- > 0) {
        work(job, count);
    }
}

Test(parallel, an_executor_takes_the_work_until_it_is_unset) {
    int calls = 0;
    copt_set_executor(run_backwards, &calls);
    cr_expect(runs_each_once(4, 1001));
    cr_expect(runs_each_once(1, 1001));
    copt_set_executor(NULL, NULL);
    cr_expect(runs_each_once(4, 1001));
    cr_expect_eq(calls, 1);
}
