#include "libcopt/quick/quick.h"

#include "libcopt/quick/millers.h"
#include "runtime/runtime.h"

#include <semaphore.h>
#include <stdatomic.h>
#include <time.h>

/* Opening a mill costs as much as some dozens of formulas. A larger batch delays the release of its
 * code, and makes the threads finish less evenly. */
enum { SMALLEST_BATCH = 16, LARGEST_BATCH = 128 };

/* A GPU's driver opens one process's context at a time, and runs one's kernels at a time. */
enum { MOST_MILLS = 16, MOST_GPU_MILLS = 8 };

enum { POLL_NANOSECONDS = 50000000, SECOND = 1000000000 };

typedef struct {
    mill_settings settings;
    order *orders;
    int count, batch_size;
    atomic_int taken, done;
    atomic_bool cancelled;
    sem_t ended; /* counts the errands that have */
} mill_work;

typedef struct {
    mill_work *work;
    arena *notes;
} share;

static bool was_cancelled(void *context) {
    mill_work *work = context;
    return atomic_load(&work->cancelled);
}

static void take_batches(mill *m, void *context) {
    const share *own = context;
    mill_work *work = own->work;
    for (int first; (first = atomic_fetch_add(&work->taken, work->batch_size)) < work->count;) {
        int count = work->count - first < work->batch_size ? work->count - first : work->batch_size;
        mill_run(m, &work->settings, work->orders + first, count, own->notes);
        atomic_fetch_add(&work->done, count);
    }
}

static void note_end(void *context) {
    const share *own = context;
    sem_post(&own->work->ended);
}

/* Gives up early enough for cancelling to feel prompt. */
static bool await_an_end(mill_work *work) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_nsec += POLL_NANOSECONDS;
    deadline.tv_sec += deadline.tv_nsec / SECOND;
    deadline.tv_nsec %= SECOND;
    return sem_timedwait(&work->ended, &deadline) == 0;
}

static void follow(mill_work *work, int running, const session *s) {
    for (int told = -1; running > 0; running -= await_an_end(work)) {
        int done = atomic_load(&work->done);
        if (done != told) {
            session_tell(s, MESSAGE_STATUS, "compiling: %d of %d specs done", done, work->count);
            told = done;
        }
        if (session_cancelled(s)) {
            atomic_store(&work->cancelled, true);
        }
    }
}

static int divide_up(int count, int parts) {
    return (count + parts - 1) / parts;
}

static int mills_for(const target *t, int count, int cores) {
    int most = t->device && t->device->is_gpu ? MOST_GPU_MILLS : MOST_MILLS;
    int mills = divide_up(count, SMALLEST_BATCH);
    mills = mills < cores ? mills : cores;
    return mills < most ? mills : most;
}

void quick_compile(arena *a, const generate_request *request, const target *t, order *orders,
                   int count) {
    int cores = copt_core_count();
    int mills = mills_for(t, count, cores);
    const session s = {.observer = request->observer};
    mill_work work = {.settings = {request->tools, t, request->threads ? request->threads : cores,
                                   was_cancelled, &work},
                      .orders = orders,
                      .count = count,
                      .batch_size =
                          divide_up(count, mills * divide_up(count, mills * LARGEST_BATCH)),
                      .cancelled = session_cancelled(&s)};
    sem_init(&work.ended, 0, 0);
    share *shares = ARENA_NEW(a, share, mills);
    for (share *own = shares; own < shares + mills; own++) {
        *own = (share){&work, arena_create()};
        miller_send((errand){&work.settings, take_batches, note_end, own});
    }
    follow(&work, mills, &s);
    sem_destroy(&work.ended);
    for (order *o = orders; o < orders + count; o++) {
        o->warnings = o->warnings ? arena_strdup(a, o->warnings) : NULL;
    }
    for (share *own = shares; own < shares + mills; own++) {
        arena_destroy(own->notes);
    }
}
