#include "tuner/machine/probe.h"

#include "gen/compile/loader.h"
#include "runtime/runtime.h"
#include "tuner/machine/device.h"
#include "tuner/machine/memory.h"
#include "tuner/timer/lock.h"
#include "tuner/timer/timer.h"

#include <math.h>
#include <string.h>
#include <sys/mman.h>

/* A probe is a task for the pool, one for each thread. `probe_prelude` spells the same struct. */
typedef struct {
    char *memory;
    int64_t share; /* bytes for each task */
    int64_t repeats;
    int64_t loop; /* which of the source's loops to run */
} probe_job;

static const char probe_prelude[] =
    "typedef struct { char *memory; long share, repeats, loop; } probe_job;\n"
    "typedef %s vector __attribute__((vector_size(%d)));\n"
    "void copt_run(const probe_job *job, long task, int worker) {\n"
    "    vector *p = (vector *)(job->memory + task * job->share);\n"
    "    long n = job->share / sizeof(vector), repeats = job->repeats;\n"
    "%s}\n";

/* Enough independent chains to hide the latency, and few enough to stay in registers. */
static const char peak_body[] =
    "    enum { CHAINS = %d };\n"
    "    vector x = p[CHAINS], y = p[CHAINS + 1], sums[CHAINS];\n"
    "#define EACH_CHAIN _Pragma(\"unroll\") for (int i = 0; i < CHAINS; i++)\n"
    "    EACH_CHAIN sums[i] = p[i];\n"
    "    _Pragma(\"unroll 2\") for (long r = 0; r < repeats; r++)\n"
    "        EACH_CHAIN sums[i] = sums[i] * x + y;\n"
    "    EACH_CHAIN p[i] = sums[i];\n";

/* Reading, updating in place, copying, and copying and filling past the caches. */
static const double bytes_moved_by_loop[] = {1, 2, 1, 1, 1};
static const char bandwidth_body[] =
    "    volatile vector *v = p;\n"
    "#define STREAM(count) _Pragma(\"unroll 8\") for (long i = 0; i < count; i++)\n"
    "    for (long r = 0; r < repeats; r++) {\n"
    "        switch (job->loop) {\n"
    "        case 0: STREAM(n) { vector read = v[i]; } break;\n"
    "        case 1: STREAM(n) v[i] = v[i] + 1; break;\n"
    "        case 2: STREAM(n / 2) v[n / 2 + i] = v[i]; break;\n"
    "        case 3: STREAM(n / 2) __builtin_nontemporal_store(v[i], p + n / 2 + i); break;\n"
    "        case 4: STREAM(n) __builtin_nontemporal_store((vector){0} + r, p + i); break;\n"
    "        }\n"
    "    }\n";

enum { SHARE_UNIT = 4096 };

typedef struct {
    image *image;
    copt_task task;
    int threads;
    probe_job job;
} probe;

static void probe_close(probe *p) {
    image_unload(p->image);
    if (p->job.memory) {
        munmap(p->job.memory, (size_t)(p->job.share * p->threads));
    }
}

static void touch_share(const void *context, int64_t task, int worker) {
    (void)worker;
    const probe_job *job = context;
    memset(job->memory + task * job->share, 0, (size_t)job->share);
}

/* Each thread touches its share first, so that the pages lie in its own memory node. */
static bool map_memory(probe *p) {
    size_t size = (size_t)(p->job.share * p->threads);
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
        return false;
    }
    madvise(memory, size, MADV_HUGEPAGE);
    p->job.memory = memory;
    copt_parallel_for(p->threads, p->threads, touch_share, &p->job);
    return true;
}

/* `p` comes with its threads and its share, and must be closed whatever this gives. */
static bool probe_open(probe *p, const char *clang, const target *t, const char *element,
                       const char *body) {
    arena *a = arena_create();
    diag d = diag_new(a);
    compile_job job = {clang, t, arena_format(a, probe_prelude, element, t->vector_bytes, body),
                       "probe", STAGE_OBJECT};
    object code;
    if (target_runs_here(t) && compile(a, &job, &code, &d)) {
        p->image = image_load(&code, 1, NULL, &d);
        p->task = p->image ? (copt_task)image_find(p->image, code.entry, &d) : NULL;
    }
    arena_destroy(a);
    return p->task && map_memory(p);
}

static void run_probe(void *context, int64_t calls) {
    const probe *p = context;
    for (int64_t i = 0; i < calls; i++) {
        copt_parallel_for(p->threads, p->threads, p->task, &p->job);
    }
}

/* Repeats a second, summed over the threads, at best. */
static double probe_rate(probe *p, double seconds) {
    int lock = timing_lock();
    timing result = time_one(&(timed){run_probe, NULL, .context = p}, seconds, INFINITY);
    timing_unlock(lock);
    return (double)p->job.repeats * p->threads / result.best;
}

double machine_peak(const char *clang, const target *t, value_type type, int threads) {
    if (t->device) {
        return device_peak(t->device->index, type);
    }
    arena *a = arena_create();
    const type_info *element = &type_table[type];
    const char *name = element->is_float ? element->c_name
                                         : arena_format(a, "__UINT%d_TYPE__", 8 * element->bytes);
    int chains = t->vector_registers * 3 / 4;
    int lanes = t->vector_bytes / element->bytes;
    probe p = {.threads = threads, .job = {.share = SHARE_UNIT, .repeats = 100000}};
    double peak = 0;
    if (probe_open(&p, clang, t, name, arena_format(a, peak_body, chains))) {
        peak = 2.0 * chains * lanes * probe_rate(&p, 0.04);
    }
    probe_close(&p);
    arena_destroy(a);
    return peak;
}

/* Far past the caches the rate no longer changes, and a longer probe would only cost more. */
static double largest_useful_footprint(void) {
    arena *a = arena_create();
    double l3_bytes = (double)machine_describe(a).l3_bytes;
    arena_destroy(a);
    return fmin(fmax(4 * l3_bytes, 64e6), fmin(1e9, machine_memory() / 4));
}

double machine_bandwidth(const char *clang, const target *t, double footprint, int threads) {
    if (t->device) {
        return device_bandwidth(t->device->index, footprint);
    }
    /* Each call of the pool moves this much a thread, so that the call itself does not count. */
    const double fewest_bytes = 16e6;
    double units = fmin(footprint, largest_useful_footprint()) / threads / SHARE_UNIT;
    double share = fmax(round(units), 1) * SHARE_UNIT;
    probe p = {.threads = threads,
               .job = {.share = (int64_t)share, .repeats = (int64_t)ceil(fewest_bytes / share)}};
    double best = 0;
    if (probe_open(&p, clang, t, "long", bandwidth_body)) {
        for (; p.job.loop < COUNT_OF(bytes_moved_by_loop); p.job.loop++) {
            best = fmax(best, bytes_moved_by_loop[p.job.loop] * share * probe_rate(&p, 0.005));
        }
    }
    probe_close(&p);
    return best;
}
