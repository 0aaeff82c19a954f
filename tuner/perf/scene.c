#include "tuner/perf/scene.h"

#include "base/file.h"
#include "runtime/public.h"
#include "tuner/reference/layout.h"

#include <dlfcn.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LINE = 64, PAGE = 4096, MOST_GAPS = 16, MOST_GAP_PAGES = 256, MOST_SWEPT = 128 << 20 };

/* Takes up address space and heap, which moves what is mapped or allocated next. */
static void leave_gaps(scene *s) {
    for (int64_t gaps = rng_below(&s->random, MOST_GAPS); gaps >= 0; gaps--) {
        size_t size = (size_t)(1 + rng_below(&s->random, MOST_GAP_PAGES)) * PAGE;
        if (mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED) {
            return;
        }
        arena_alloc(s->arena, size / MOST_GAPS);
    }
}

/* New pages, and a random cache line within the first. */
static bool place(scene *s, size_t size, size_t alignment, buffer *b, diag *d) {
    size_t step = alignment > LINE ? alignment : LINE;
    leave_gaps(s);
    char *pages =
        mmap(NULL, size + PAGE + step, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) {
        diag_fail(d, FAULT_ENVIRONMENT, "not enough memory for the arrays");
        return false;
    }
    char *start = pages + rng_below(&s->random, PAGE);
    *b = (buffer){start + (-(uintptr_t)start % step), size, NULL};
    return true;
}

static bool copy_array(scene *s, int number, diag *d) {
    const round_plan *plan = s->plan;
    const kernel *k = plan->entrants[0].kernel;
    const kernel *other = plan->entrants[plan->entrant_count - 1].kernel;
    layout l;
    layout_of(&k->arrays[number], &(bindings){plan->shape.sizes, NULL, NULL}, &l);
    double alignment = fmax(k->arrays[number].alignment, other->arrays[number].alignment);
    buffer b;
    if (!place(s, layout_bytes(&l), (size_t)alignment, &b, d)) {
        return false;
    }
    memcpy(b.start, plan->arrays[number], b.size);
    if (k->arrays[number].role == ROLE_OUTPUT &&
        (kernel_reads_old_values(k, number) || kernel_reads_old_values(other, number))) {
        b.original = plan->arrays[number];
        s->is_in_place = true;
    }
    ARENA_PUSH(s->arena, s->buffers, s->buffer_count, b);
    return true;
}

typedef struct {
    const entrant *entrant;
    void *handle;
    bound_call call;
} loaded;

/* From a file in memory, so that the code gets new physical pages too. The file stays open, or the
 * next library would get its name and be taken for it. */
static bool load(scene *s, loaded *l, diag *d) {
    bytes image = l->entrant->image;
    int file = memfd_create("copt-library", MFD_CLOEXEC);
    if (file < 0 || write(file, image.data, image.size) != (ssize_t)image.size) {
        return diag_fail(d, FAULT_ENVIRONMENT, "cannot copy %s: %s", l->entrant->path,
                         strerror(errno));
    }
    leave_gaps(s);
    l->handle = dlopen(arena_format(s->arena, "/proc/self/fd/%d", file), RTLD_NOW | RTLD_LOCAL);
    return l->handle ||
           diag_fail(d, FAULT_INPUT, "cannot load %s: %s", l->entrant->path, dlerror());
}

static bool bind(loaded *l, const char *name, diag *d) {
    l->call.function = dlsym(l->handle, name);
    return l->call.function ||
           diag_fail(d, FAULT_INPUT, "%s has no function %s, so its description is another's",
                     l->entrant->path, name);
}

static bool check_status(const loaded *l, int status, diag *d) {
    bool is_environment = status == COPT_ERROR_MEMORY || status == COPT_ERROR_NO_DEVICE ||
                          status == COPT_ERROR_DEVICE;
    return status == 0 ||
           diag_fail(d, is_environment ? FAULT_ENVIRONMENT : FAULT_INPUT, "%s in %s fails: %s",
                     l->entrant->kernel->name, l->entrant->path, copt_strerror(status));
}

static bool pack(scene *s, loaded *l, int input, void **argument, diag *d) {
    const entrant *e = l->entrant;
    const char *name =
        arena_format(s->arena, "%s_pack_%s", e->kernel->name, e->kernel->arrays[input].name);
    buffer b;
    if (!bind(l, arena_format(s->arena, "%s_size", name), d) ||
        !place(s, caller_packed_size(&e->caller, &l->call, input), LINE, &b, d) ||
        !bind(l, name, d) ||
        !check_status(l, caller_pack(&e->caller, &l->call, input, b.start), d)) {
        return false;
    }
    ARENA_PUSH(s->arena, s->buffers, s->buffer_count, b);
    *argument = b.start;
    return true;
}

static bool bind_arguments(scene *s, loaded *l, diag *d) {
    const kernel *k = l->entrant->kernel;
    int count = kernel_argument_count(k);
    void **arrays = ARENA_NEW(s->arena, void *, count);
    l->call = (bound_call){.sizes = s->plan->shape.sizes, .arrays = arrays};
    for (int i = 0; i < count; i++) {
        arrays[i] = s->buffers[i].start;
    }
    bool ok = true;
    for (int i = 0; ok && i < count; i++) {
        ok = !k->arrays[i].is_packed || pack(s, l, i, &arrays[i], d);
    }
    return ok;
}

static bool enter(scene *s, int number, diag *d) {
    const entrant *e = &s->plan->entrants[number];
    loaded l = {.entrant = e};
    if (!load(s, &l, d) || !bind(&l, "copt_set_threads", d)) {
        return false;
    }
    ((int (*)(int))l.call.function)(e->threads);
    if (!bind_arguments(s, &l, d) ||
        !bind(&l, arena_format(s->arena, "%s_variant", e->kernel->name), d)) {
        return false;
    }
    s->variants[number] = caller_variant(&e->caller, &l.call);
    if (!bind(&l, e->kernel->name, d)) {
        return false;
    }
    s->calls[number] = l.call;
    return check_status(&l, caller_run(&e->caller, &l.call, 1), d);
}

static bool has_threads(arena *a) {
    diag ignored = diag_new(a);
    bytes status;
    return !file_read(a, "/proc/self/status", &status, FAULT_ENVIRONMENT, &ignored) ||
           !strstr(status.data, "\nThreads:\t1\n");
}

bool scene_open(scene *s, arena *a, const round_plan *plan, diag *d) {
    *s = (scene){.plan = plan, .arena = a, .random = {plan->seed}};
    unsetenv("COPT_PROFILE");
    bool ok = true;
    for (int i = 0; ok && i < kernel_argument_count(plan->entrants->kernel); i++) {
        ok = copy_array(s, i, d);
    }
    int first = (int)rng_below(&s->random, plan->entrant_count);
    for (int i = 0; ok && i < plan->entrant_count; i++) {
        ok = enter(s, (first + i) % plan->entrant_count, d);
    }
    s->is_threaded = has_threads(a);
    if (ok && plan->is_cold) {
        ok =
            place(s, (size_t)fmin(1.5 * (double)plan->cache_bytes, MOST_SWEPT), LINE, &s->sweep, d);
    }
    if (ok && plan->is_cold) {
        memset(s->sweep.start, 1, s->sweep.size);
    }
    return ok;
}

void scene_restore(const scene *s) {
    for (const buffer *b = s->buffers; b < s->buffers + s->buffer_count; b++) {
        if (b->original) {
            memcpy(b->start, b->original, b->size);
        }
    }
}

static void flush(const buffer *b) {
    for (const char *line = b->start; line < b->start + b->size; line += LINE) {
#ifdef __x86_64__
        __asm__ volatile("clflush (%0)" : : "r"(line) : "memory");
#else
        __asm__ volatile("dc civac, %0" : : "r"(line) : "memory");
#endif
    }
#ifdef __x86_64__
    __asm__ volatile("mfence" : : : "memory");
#else
    __asm__ volatile("dsb ish" : : : "memory");
#endif
}

void scene_chill(const scene *s) {
    for (int i = 0; i < s->buffer_count; i++) {
        flush(&s->buffers[i]);
    }
    for (size_t at = 0; at < s->sweep.size; at += LINE) {
        (void)((const volatile char *)s->sweep.start)[at];
    }
}
