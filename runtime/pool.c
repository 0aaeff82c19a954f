/* The pool runs one loop at a time. The caller cuts it into a share for each thread and posts each
 * share on a cache line of its own, where that thread is watching. A thread claims pieces from the
 * front of its own share, and then from the back of the others. The caller does the same and then
 * waits only for pieces that were claimed, so a worker that is slow to wake costs nothing. */
#include "runtime/pool.h"

#include "runtime/pinning.h"
#include "runtime/processor.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    MAX_PIECES = 1024,          /* in a share; beyond that a piece holds several tasks */
    SPIN_NANOSECONDS = 30000,   /* a waiting thread then offers its core between looks */
    AWAKE_NANOSECONDS = 500000, /* and then sleeps */
    WAKE_FANOUT = 4,           /* each thread wakes this many more, since waking is a system call */
    LOOPS_BEFORE_RETRY = 4096, /* after a thread failed to start */
    CALLER_ASLEEP = 1 << 30,   /* a flag in `unfinished` */
};

/* The pieces `front` to `back - 1` are unclaimed. `loop` numbers the loop that they belong to, so
 * that a worker that is late for one loop takes nothing from the next. */
typedef struct {
    alignas(8) uint32_t loop;
    uint16_t front, back;
} claims;

/* The plain fields may be read only while holding an unfinished piece. */
typedef struct {
    alignas(128) _Atomic claims claims;
    atomic_uint unfinished; /* pieces */
    atomic_int threads;
    atomic_int caller_core;
    uint32_t float_mode;
    copt_range range;
    int64_t piece_tasks;
    alignas(64) atomic_uint asleep;
    pthread_t thread;
} share;

static struct {
    alignas(128) atomic_bool taken; /* guards the plain fields */
    atomic_uint handshake;
    uint32_t loop, retry_loop;
    int workers; /* they own shares 1 to `workers`, and the caller share 0 */
    pid_t process;
    alignas(128) atomic_bool stopping;
    const copt_seating *_Atomic seating;
    share shares[COPT_MAX_THREADS];
} pool;

static void sleep_while(atomic_uint *word, unsigned value) {
    syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, value, NULL, NULL, 0);
}

static void wake(atomic_uint *word) {
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

typedef struct {
    unsigned looks;
    int64_t since;
} patience;

/* Passes a moment. False once it is time to sleep instead. */
static bool keep_spinning(patience *p) {
    spin_pause();
    if (++p->looks % 64 != 0) {
        return true;
    }
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    int64_t nanoseconds = now.tv_sec * 1000000000 + now.tv_nsec;
    p->since = p->since ? p->since : nanoseconds;
    if (nanoseconds - p->since > SPIN_NANOSECONDS) {
        sched_yield();
    }
    return nanoseconds - p->since < AWAKE_NANOSECONDS;
}

/* A caller posts shares and then looks for sleepers; a worker says that it sleeps and then looks
 * for a share. With this between the two steps of each, one of them sees the other. */
static void shake_hands(void) {
    atomic_fetch_add(&pool.handshake, 1);
}

static void wake_worker(share *s) {
    if (atomic_load(&s->asleep) && atomic_exchange(&s->asleep, 0)) {
        wake(&s->asleep);
    }
}

/* A piece's number, or -1 if none is left. */
static int claim(share *s, uint32_t loop, bool from_front) {
    claims seen = atomic_load_explicit(&s->claims, memory_order_relaxed);
    while (seen.loop == loop && seen.front < seen.back) {
        claims left = seen;
        int piece = from_front ? left.front++ : --left.back;
        if (atomic_compare_exchange_weak(&s->claims, &seen, left)) {
            return piece;
        }
    }
    return -1;
}

static void drain(share *s, uint32_t loop, int self) {
    unsigned done = 0;
    for (int piece; (piece = claim(s, loop, s == &pool.shares[self])) >= 0; done++) {
        if (done == 0 && self != 0 && float_mode() != s->float_mode) {
            set_float_state(s->float_mode);
        }
        copt_range range = s->range;
        int64_t first = range.first + piece * s->piece_tasks;
        int64_t end = range.end - first < s->piece_tasks ? range.end : first + s->piece_tasks;
        for (int64_t task = first; task < end; task++) {
            range.task(range.context, task, self);
        }
    }
    if (done && atomic_fetch_sub(&s->unfinished, done) == (CALLER_ASLEEP | done)) {
        wake(&s->unfinished);
    }
}

static void take_part(uint32_t loop, int self, int threads) {
    for (int i = WAKE_FANOUT * self + 1; i <= WAKE_FANOUT * (self + 1) && i < threads; i++) {
        wake_worker(&pool.shares[i]);
    }
    for (int i = self; i < threads; i++) {
        drain(&pool.shares[i], loop, self);
    }
    for (int i = 0; i < self; i++) {
        drain(&pool.shares[i], loop, self);
    }
}

static uint32_t posted_loop(share *s) {
    claims seen = atomic_load(&s->claims);
    return seen.loop;
}

/* False if the pool stops first. */
static bool await_loop_after(share *s, uint32_t last) {
    patience p = {0};
    while (posted_loop(s) == last && !atomic_load(&pool.stopping)) {
        if (!keep_spinning(&p)) {
            atomic_store(&s->asleep, 1);
            shake_hands();
            if (posted_loop(s) == last && !atomic_load(&pool.stopping)) {
                sleep_while(&s->asleep, 1);
            }
            atomic_store(&s->asleep, 0);
        }
    }
    return !atomic_load(&pool.stopping);
}

/* Linux may wake a worker on the caller's core and leave it there while the others are only lightly
 * busy, which halves a short loop's speed. The worker steps off, and is then free to go anywhere.
 */
static void leave_core(int core, int threads) {
    cpu_set_t allowed;
    if (core < 0 || core >= CPU_SETSIZE || sched_getcpu() != core ||
        sched_getaffinity(0, sizeof allowed, &allowed) != 0 || CPU_COUNT(&allowed) < threads) {
        return;
    }
    cpu_set_t others = allowed;
    CPU_CLR(core, &others);
    if (sched_setaffinity(0, sizeof others, &others) == 0) {
        (void)sched_setaffinity(0, sizeof allowed, &allowed);
    }
}

COPT_WEAK void copt_choose_seating(const copt_seating *seating) {
    atomic_store(&pool.seating, seating);
}

__attribute__((noinline)) static void take_seat(const copt_seating *seating, int self) {
    cpu_set_t mask;
    if (seating) {
        (void)sched_setaffinity(0, sizeof mask, &seating->masks[self % seating->count]);
    } else if (sched_getaffinity(getpid(), sizeof mask, &mask) == 0) {
        (void)sched_setaffinity(0, sizeof mask, &mask);
    }
}

static void *work(void *own_share) {
    share *s = own_share;
    int self = (int)(s - pool.shares);
    /* The thread that started this one may have been pinned to a single core. */
    const copt_seating *seating = NULL;
    take_seat(seating, self);
    (void)pthread_setname_np(pthread_self(), "copt");
    for (uint32_t loop = 0; await_loop_after(s, loop);) {
        loop = posted_loop(s);
        int threads = atomic_load(&s->threads);
        if (seating != atomic_load(&pool.seating)) {
            seating = atomic_load(&pool.seating);
            take_seat(seating, self);
        }
        leave_core(atomic_load(&s->caller_core), threads);
        take_part(loop, self, threads);
    }
    return NULL;
}

/* Workers leave signals to the application's threads, except those that a fault raises. */
static void start_workers(int wanted) {
    static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS};
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof faults / sizeof faults[0]; i++) {
        sigdelset(&blocked, faults[i]);
    }
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    pool.process = getpid();
    pool.retry_loop = 0;
    for (; pool.workers < wanted; pool.workers++) {
        share *s = &pool.shares[pool.workers + 1];
        if (pthread_create(&s->thread, NULL, work, s) != 0) {
            pool.retry_loop = pool.loop + LOOPS_BEFORE_RETRY;
            break;
        }
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* From the last share down, so that a worker finds the shares of those that it wakes posted. */
static void post_shares(const copt_range *whole, int threads) {
    int64_t each = (whole->end - whole->first) / threads;
    int64_t extra = (whole->end - whole->first) % threads;
    int64_t piece_tasks = each / MAX_PIECES + 1;
    uint32_t mode = float_mode();
    int core = sched_getcpu();
    int64_t end = whole->end;
    for (int i = threads - 1; i >= 0; i--) {
        share *s = &pool.shares[i];
        int64_t tasks = each + (i < extra);
        uint16_t pieces = piece_tasks == 1 ? tasks : (tasks - 1) / piece_tasks + 1;
        s->range = (copt_range){whole->task, whole->context, end - tasks, end};
        s->piece_tasks = piece_tasks;
        s->float_mode = mode;
        atomic_store_explicit(&s->threads, threads, memory_order_relaxed);
        atomic_store_explicit(&s->caller_core, core, memory_order_relaxed);
        atomic_store_explicit(&s->unfinished, pieces, memory_order_relaxed);
        atomic_store_explicit(&s->claims, ((claims){pool.loop, 0, pieces}), memory_order_release);
        end -= tasks;
    }
    shake_hands();
}

static void await_share(share *s) {
    patience p = {0};
    while (atomic_load(&s->unfinished) & ~CALLER_ASLEEP) {
        if (!keep_spinning(&p)) {
            unsigned left = atomic_fetch_or(&s->unfinished, CALLER_ASLEEP) & ~CALLER_ASLEEP;
            if (left) {
                sleep_while(&s->unfinished, CALLER_ASLEEP | left);
            }
        }
    }
}

static bool try_take_pool(void) {
    return !atomic_load_explicit(&pool.taken, memory_order_relaxed) &&
           !atomic_exchange_explicit(&pool.taken, true, memory_order_acquire);
}

COPT_WEAK bool copt_pool_try(int threads, const copt_range *range) {
    if (!try_take_pool()) {
        return false;
    }
    pool.loop++;
    if (pool.workers < threads - 1 && (pool.retry_loop == 0 || pool.retry_loop <= pool.loop)) {
        start_workers(threads - 1);
    }
    threads = threads <= pool.workers ? threads : pool.workers + 1;
    post_shares(range, threads);
    take_part(pool.loop, 0, threads);
    for (int i = 0; i < threads; i++) {
        await_share(&pool.shares[i]);
    }
    atomic_store_explicit(&pool.taken, false, memory_order_release);
    return true;
}

/* The child of a fork has none of the workers, and perhaps a loop that nobody will finish. */
static void forget_workers(void) {
    memset(pool.shares, 0, sizeof(share) * (pool.workers + 1));
    pool.workers = 0;
    pool.retry_loop = 0;
    atomic_store(&pool.stopping, false);
    atomic_store(&pool.taken, false);
}

__attribute__((constructor)) static void watch_for_forks(void) {
    (void)pthread_atfork(NULL, NULL, forget_workers);
}

/* At dlclose no worker may outlive its code. At exit another thread may be in a call, which is left
 * alone. The pool stays taken, so any later call runs on its caller's thread. */
__attribute__((destructor)) static void stop_workers(void) {
    if (!try_take_pool() || pool.process != getpid()) {
        return;
    }
    atomic_store(&pool.stopping, true);
    shake_hands();
    for (int i = 1; i <= pool.workers; i++) {
        wake_worker(&pool.shares[i]);
    }
    for (int i = 1; i <= pool.workers; i++) {
        pthread_join(pool.shares[i].thread, NULL);
    }
}
