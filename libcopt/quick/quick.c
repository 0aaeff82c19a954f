#include "libcopt/quick/quick.h"

#include "runtime/runtime.h"

#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* Starting clang and compiling the shared maths cost as much as some dozens of formulas. A larger
 * batch delays the release of its code, and makes the threads finish less evenly. */
enum { SMALLEST_BATCH = 16, LARGEST_BATCH = 128 };
enum { MOST_MILLS = 16, POLL_MILLISECONDS = 50 };

typedef struct {
    mill_settings settings;
    order *orders;
    int count, batch_size;
    atomic_int taken, done, running;
    atomic_bool cancelled;
    int bell; /* an eventfd, rung by the last thread to end */
} mill_work;

typedef struct {
    mill_work *work;
    arena *notes;
    pthread_t thread;
    bool started;
} miller;

static bool was_cancelled(void *context) {
    mill_work *work = context;
    return atomic_load(&work->cancelled);
}

static void *run_miller(void *context) {
    const miller *self = context;
    mill_work *work = self->work;
    mill m;
    diag d = diag_new(self->notes);
    bool open = mill_open(&m, &work->settings, &d);
    for (int first; (first = atomic_fetch_add(&work->taken, work->batch_size)) < work->count;) {
        int count = work->count - first < work->batch_size ? work->count - first : work->batch_size;
        if (open) {
            mill_run(&m, work->orders + first, count, self->notes);
        }
        for (order *o = work->orders + first; !open && o < work->orders + first + count; o++) {
            o->result = o->result ? o->result : handle_of_fault(&d);
        }
        atomic_fetch_add(&work->done, count);
    }
    mill_close(&m);
    if (atomic_fetch_sub(&work->running, 1) == 1) {
        eventfd_write(work->bell, 1);
    }
    return NULL;
}

static void follow(mill_work *work, const session *s) {
    for (int told = -1; atomic_load(&work->running) > 0;) {
        int done = atomic_load(&work->done);
        if (done != told) {
            session_tell(s, MESSAGE_STATUS, "compiling: %d of %d specs done", done, work->count);
            told = done;
        }
        if (session_cancelled(s)) {
            atomic_store(&work->cancelled, true);
        }
        poll(&(struct pollfd){.fd = work->bell, .events = POLLIN}, 1, POLL_MILLISECONDS);
    }
}

static int divide_up(int count, int parts) {
    return (count + parts - 1) / parts;
}

void quick_compile(arena *a, const generate_request *request, const target *t, order *orders,
                   int count) {
    int cores = copt_core_count();
    int mills = divide_up(count, SMALLEST_BATCH);
    mills = mills < cores ? mills : cores;
    mills = mills < MOST_MILLS ? mills : MOST_MILLS;
    const session s = {.observer = request->observer};
    mill_work work = {.settings = {request->tools, t, request->threads ? request->threads : cores,
                                   was_cancelled, &work},
                      .orders = orders,
                      .count = count,
                      .batch_size =
                          divide_up(count, mills * divide_up(count, mills * LARGEST_BATCH)),
                      .running = mills,
                      .cancelled = session_cancelled(&s),
                      .bell = eventfd(0, EFD_CLOEXEC)};
    miller *millers = ARENA_NEW(a, miller, mills);
    for (miller *m = millers; m < millers + mills; m++) {
        *m = (miller){&work, .notes = arena_create()};
        m->started = pthread_create(&m->thread, NULL, run_miller, m) == 0;
        if (!m->started) {
            run_miller(m);
        }
    }
    follow(&work, &s);
    for (miller *m = millers; m < millers + mills; m++) {
        if (m->started) {
            pthread_join(m->thread, NULL);
        }
    }
    for (order *o = orders; o < orders + count; o++) {
        o->warnings = o->warnings ? arena_strdup(a, o->warnings) : NULL;
    }
    for (miller *m = millers; m < millers + mills; m++) {
        arena_destroy(m->notes);
    }
    close(work.bell);
}
