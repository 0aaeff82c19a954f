#include "libcopt/quick/millers.h"

#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

enum { IDLE_SECONDS = 10 };

/* Templates and workers grow a little with each spec. */
enum { MOST_SPECS = 1 << 15 };

typedef struct miller {
    struct miller *next; /* among the idle */
    arena *arena;
    digest surroundings;
    pthread_cond_t woken;
    bool is_idle;
    errand errand; /* with no `run`, it is to end */
} miller;

/* libcopt's functions take no handle in which this could live. */
static struct {
    pthread_once_t once;
    pthread_mutex_t lock; /* over the list, and the fields of those in it */
    miller *latest;
} idle = {PTHREAD_ONCE_INIT, PTHREAD_MUTEX_INITIALIZER, NULL};

static void lock_idle(void) {
    pthread_mutex_lock(&idle.lock);
}

static void unlock_idle(void) {
    pthread_mutex_unlock(&idle.lock);
}

static void forget_in_child(void) {
    idle.latest = NULL;
    unlock_idle();
}

static void watch_forks(void) {
    pthread_atfork(lock_idle, unlock_idle, forget_in_child);
}

/* All that a mill is opened with or that its worker inherits, and that may differ between calls. */
static digest surroundings_of(const mill_settings *settings) {
    text all = text_new(arena_create());
    char folder[PATH_MAX];
    text_format(&all, "%s\n%s\n%u\n", settings->target->name,
                getcwd(folder, sizeof folder) ? folder : "", geteuid());
    for (char **variable = environ; variable && *variable; variable++) {
        text_format(&all, "%s\n", *variable);
    }
    cpu_set_t cores = {0};
    sched_getaffinity(0, sizeof cores, &cores);
    text_add_bytes(&all, &cores, sizeof cores);
    digest result = digest_of(all.data, all.size);
    arena_destroy(all.arena);
    return result;
}

/* Takes the miller at `link` from the idle, whose lock is held. */
static void wake(miller **link, errand e) {
    miller *m = *link;
    *link = m->next;
    m->is_idle = false;
    m->errand = e;
    pthread_cond_signal(&m->woken);
}

static void become_idle(miller *self) {
    lock_idle();
    self->is_idle = true;
    self->next = idle.latest;
    idle.latest = self;
    unlock_idle();
}

/* False if none came. */
static bool await_errand(miller *self) {
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += IDLE_SECONDS;
    lock_idle();
    while (self->is_idle &&
           pthread_cond_clockwait(&self->woken, &idle.lock, CLOCK_MONOTONIC, &deadline) == 0) {
    }
    if (self->is_idle) {
        miller **link = &idle.latest;
        while (*link != self) {
            link = &(*link)->next;
        }
        wake(link, (errand){0});
    }
    unlock_idle();
    return self->errand.run != NULL;
}

/* The miller is idle before its errand ends, so that the caller's next call finds it. */
static void serve(miller *self, bool may_stay) {
    mill m;
    mill_open(&m, self->errand.settings);
    for (bool stays = true; stays;) {
        errand e = self->errand;
        e.run(&m, e.context);
        stays = may_stay && m.templates && m.spec_count < MOST_SPECS;
        if (stays) {
            become_idle(self);
        }
        e.end(e.context);
        stays = stays && await_errand(self);
    }
    mill_close(&m);
    pthread_cond_destroy(&self->woken);
    arena_destroy(self->arena);
}

static void *serve_on_thread(void *self) {
    serve(self, true);
    return NULL;
}

/* The thread takes none of the program's signals. */
static bool start_thread(miller *m) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    bool started = pthread_create(&thread, NULL, serve_on_thread, m) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started) {
        pthread_detach(thread);
    }
    return started;
}

/* If none suits, the one that has waited longest makes way, so that idle ones never pile up. */
static bool hand_to_idle(digest surroundings, errand e) {
    lock_idle();
    miller **link = &idle.latest;
    while (*link && (*link)->next && !digest_equal((*link)->surroundings, surroundings)) {
        link = &(*link)->next;
    }
    bool suits = *link && digest_equal((*link)->surroundings, surroundings);
    if (*link) {
        wake(link, suits ? e : (errand){0});
    }
    unlock_idle();
    return suits;
}

void miller_send(errand e) {
    pthread_once(&idle.once, watch_forks);
    digest surroundings = surroundings_of(e.settings);
    if (hand_to_idle(surroundings, e)) {
        return;
    }
    arena *a = arena_create();
    miller *m = ARENA_NEW(a, miller, 1);
    *m = (miller){
        .arena = a, .surroundings = surroundings, .woken = PTHREAD_COND_INITIALIZER, .errand = e};
    if (!start_thread(m)) {
        serve(m, false);
    }
}
