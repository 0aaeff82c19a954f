/* The counters lie in a hash table that takes no lock and never drops an entry, so neither a fork
 * nor an exit can find it half changed. Entries copy their names, and so outlive a `dlclose`. */
#include "runtime/profile.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

enum { BUCKET_BITS = 12, BILLION = 1000000000 };

typedef struct entry {
    struct entry *next;
    uint64_t key;
    int size_count;
    _Atomic int64_t calls, nanoseconds;
    int64_t sizes[]; /* then the kernel's name, and the shape as text */
} entry;

static struct {
    _Atomic int is_on, entry_count;
    pthread_once_t started;
    char path[2 * PATH_MAX];
    entry *_Atomic buckets[1 << BUCKET_BITS];
} state;

static int64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (time.tv_sec * BILLION) + time.tv_nsec;
}

static entry *new_entry(const copt_signature *kernel, const int64_t *sizes, int size_count) {
    size_t room = sizeof COPT_OTHER_SHAPES;
    const char *name = kernel->names;
    for (int i = 0; i <= size_count; i++, name += strlen(name) + 1) {
        room += strlen(name) + sizeof " =-9223372036854775808";
    }
    entry *e = calloc(1, sizeof *e + (size_count * sizeof *sizes) + room);
    if (!e) {
        return NULL;
    }
    e->key = kernel->key;
    e->size_count = size_count;
    name = kernel->names;
    char *end = stpcpy((char *)(e->sizes + size_count), name) + 1;
    for (int i = 0; i < size_count; i++) {
        name += strlen(name) + 1;
        e->sizes[i] = sizes[i];
        end += sprintf(end, "%s%s=%" PRId64, i ? " " : "", name, sizes[i]);
    }
    if (size_count < kernel->size_count) {
        memcpy(end, COPT_OTHER_SHAPES, sizeof COPT_OTHER_SHAPES);
    }
    return e;
}

/* NULL if it is new and there is no room. A kernel's entry without sizes always has room. */
static entry *find(const copt_signature *kernel, const int64_t *sizes, int size_count) {
    uint64_t hash = kernel->key;
    for (int i = 0; i < size_count; i++) {
        hash = (hash ^ (hash >> 29) ^ (uint64_t)sizes[i]) * UINT64_C(0x9e3779b97f4a7c15);
    }
    entry *_Atomic *bucket = &state.buckets[hash >> (64 - BUCKET_BITS)];
    for (;;) {
        entry *first = *bucket;
        for (entry *e = first; e; e = e->next) {
            if (e->key == kernel->key && e->size_count == size_count &&
                memcmp(e->sizes, sizes, size_count * sizeof *sizes) == 0) {
                return e;
            }
        }
        bool has_room = size_count == 0 || state.entry_count < COPT_MOST_SHAPES;
        entry *fresh = has_room ? new_entry(kernel, sizes, size_count) : NULL;
        if (!fresh) {
            return NULL;
        }
        fresh->next = first;
        if (atomic_compare_exchange_strong(bucket, &first, fresh)) {
            state.entry_count++;
            return fresh;
        }
        free(fresh);
    }
}

static void count(const copt_signature *kernel, const int64_t *sizes, int64_t start) {
    int64_t spent = now() - start;
    entry *e = find(kernel, sizes, kernel->size_count);
    e = e ? e : find(kernel, sizes, 0);
    if (e) {
        atomic_fetch_add_explicit(&e->nanoseconds, spent, memory_order_relaxed);
        atomic_fetch_add_explicit(&e->calls, 1, memory_order_relaxed);
    }
}

static int costlier_first(const void *one, const void *other) {
    int64_t x = ((const copt_counter *)one)->nanoseconds;
    int64_t y = ((const copt_counter *)other)->nanoseconds;
    return (x < y) - (x > y);
}

static int64_t read_counters(copt_counter *counters, int64_t capacity) {
    int64_t total = 0;
    for (int i = 0; i < 1 << BUCKET_BITS; i++) {
        for (entry *e = state.buckets[i]; e; e = e->next) {
            const char *name = (const char *)(e->sizes + e->size_count);
            copt_counter c = {name,     name + strlen(name) + 1, e->size_count, e->sizes,
                              e->calls, e->nanoseconds};
            if (c.calls > 0 && total++ < capacity) {
                counters[total - 1] = c;
            }
        }
    }
    if (total > 0 && total <= capacity) {
        qsort(counters, (size_t)total, sizeof *counters, costlier_first);
    }
    return total;
}

static void reset(void) {
    for (int i = 0; i < 1 << BUCKET_BITS; i++) {
        for (entry *e = state.buckets[i]; e; e = e->next) {
            e->calls = 0;
            e->nanoseconds = 0;
        }
    }
}

static void forget_parent(void) {
    if (state.entry_count > 0) {
        reset();
    }
}

/* The path is made absolute, since the program may change its folder before it ends. */
static void start(void) {
    const char *path = secure_getenv("COPT_PROFILE");
    if (path && *path) {
        char *end = state.path;
        if (*path != '/' && getcwd(state.path, PATH_MAX)) {
            end += strlen(end);
            *end++ = '/';
        }
        snprintf(end, PATH_MAX, "%s", path);
        state.is_on = 1;
    }
    (void)pthread_atfork(NULL, NULL, forget_parent);
}

static const _Atomic int *setting(void) {
    pthread_once(&state.started, start);
    return &state.is_on;
}

static void choose(int on) {
    setting();
    state.is_on = on != 0;
}

/* Other processes may be adding theirs. A file that is not a profile of this version is left. */
static void append(int file, const copt_counter *counters, int64_t total) {
    char header[sizeof COPT_PROFILE_HEADER - 1] = {0};
    (void)flock(file, LOCK_EX);
    if (pread(file, header, sizeof header, 0) <= 0) {
        dprintf(file, COPT_PROFILE_HEADER "# kernel, calls, seconds, sizes\n");
    } else if (memcmp(header, COPT_PROFILE_HEADER, sizeof header) != 0) {
        return;
    }
    for (const copt_counter *c = counters; c < counters + total; c++) {
        dprintf(file, "%s %" PRId64 " %" PRId64 ".%09" PRId64 "%s%s\n", c->kernel, c->calls,
                c->nanoseconds / BILLION, c->nanoseconds % BILLION, *c->shape ? " " : "", c->shape);
    }
}

/* At exit, and at dlclose. */
__attribute__((destructor)) static void write_file(void) {
    int64_t capacity = state.path[0] ? state.entry_count : 0;
    copt_counter *counters = capacity ? calloc((size_t)capacity, sizeof *counters) : NULL;
    int file = counters ? open(state.path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0666) : -1;
    if (file >= 0) {
        int64_t total = read_counters(counters, capacity);
        append(file, counters, total < capacity ? total : capacity);
        close(file);
    }
    free(counters);
}

COPT_WEAK const copt_profile_table copt_profiler = {
    sizeof(copt_profile_table), setting, now, count, choose, read_counters, reset};

/* Another copy's table may replace the one above, so the compiler must not read through to it. */
static const copt_profile_table *const volatile table = &copt_profiler;

COPT_WEAK void copt_set_counting(int on) {
    table->choose(on);
}

COPT_WEAK int64_t copt_read_counters(copt_counter *counters, int64_t capacity) {
    return table->read(counters, capacity);
}

COPT_WEAK void copt_reset_counters(void) {
    table->reset();
}
