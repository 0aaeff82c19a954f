#include "tuner/worker/measure.h"

#include "base/clock.h"
#include "runtime/runtime.h"
#include "tuner/timer/lock.h"
#include "tuner/worker/device.h"
#include "tuner/worker/watchdog.h"

#include <string.h>

enum { MOST_BATCHES_A_TURN = 5 };

typedef struct {
    const runnable *code;
    copt_call call;
    verifier *verifier;
    double next_restore; /* on clock_seconds() */
    double patience;
    int status; /* the first that was not 0 */
} contender;

/* Restoring moves the outputs into this core's cache and lets the pool fall asleep, which spoils
 * the next sample, and on large arrays it is slow. So it gets a tenth of the time at most. */
static double next_restore_after(double start) {
    return start + (10 * (clock_seconds() - start));
}

static void prepare_contender(void *context) {
    contender *c = context;
    watchdog_arm(c->patience * c->call.threads * MOST_BATCHES_A_TURN + runnable_grace(c->code));
    double start = clock_seconds();
    if (start >= c->next_restore) {
        verifier_restore(c->verifier);
        c->next_restore = next_restore_after(start);
    }
}

static void run_contender(void *context, int64_t calls) {
    contender *c = context;
    int status = runnable_call(c->code, &c->call, calls);
    c->status = c->status ? c->status : status;
}

/* One block serves all, as it would in a program that called them in turn. Its pages are touched
 * here, as they would be after a first call. */
static char **acquire_scratch(const runnable *codes, int count, const copt_call *call) {
    int64_t most = 0;
    for (int i = 0; i < count; i++) {
        int64_t needed = runnable_scratch(&codes[i], call);
        if (needed < 0) {
            return NULL;
        }
        most = needed > most ? needed : most;
    }
    char **block = copt_scratch_acquire(most);
    if (block && most > 0) {
        memset(*block, 0, (size_t)most);
    }
    return block;
}

static void time_alone(const request *r, const timed *subjects, int count, timing *timings) {
    int lock = timing_lock();
    if (count == 1) {
        timings[0] = time_one(&subjects[0], r->seconds, r->give_up);
    } else {
        time_interleaved(subjects, count, r->seconds, timings);
    }
    watchdog_disarm();
    timing_unlock(lock);
}

typedef struct {
    device_stage stage;
    const kernel *kernel;
    double next_restore;
} device_arrays;

typedef struct {
    device_arrays *arrays;
    const device_group *code;
    double patience;
    double seconds; /* of the last run */
} device_contender;

static void load_arrays(device_arrays *d, array_role role) {
    for (int i = 0; i < d->stage.count; i++) {
        if (d->kernel->arrays[i].role == role &&
            (role == ROLE_INPUT || kernel_reads_old_values(d->kernel, i))) {
            device_stage_load(&d->stage, i);
        }
    }
}

static void prepare_on_device(void *context) {
    const device_contender *c = context;
    watchdog_arm(c->patience);
    double start = clock_seconds();
    if (start >= c->arrays->next_restore) {
        load_arrays(c->arrays, ROLE_OUTPUT);
        c->arrays->next_restore = next_restore_after(start);
    }
}

static void run_on_device(void *context, int64_t calls) {
    device_contender *c = context;
    c->seconds = device_stage_run(&c->arrays->stage, c->code, calls);
}

static double device_seconds(void *context) {
    return ((const device_contender *)context)->seconds;
}

static reply measure_on_device(arena *a, const request *r, const shelved *problem,
                               const runnable *codes, int count) {
    verifier_restore(problem->verifier);
    device_arrays arrays = {.kernel = problem->kernel};
    device_group *groups = ARENA_NEW(a, device_group, count);
    device_contender *contenders = ARENA_NEW(a, device_contender, count);
    timed *subjects = ARENA_NEW(a, timed, count);
    for (int i = 0; i < count; i++) {
        double patience = r->patience * MOST_BATCHES_A_TURN + runnable_grace(&codes[i]);
        groups[i] = (device_group){codes[i].group, codes[i].scratch_size, false};
        contenders[i] = (device_contender){&arrays, &groups[i], patience, 0};
        subjects[i] = (timed){run_on_device, prepare_on_device, &contenders[i], device_seconds};
    }
    arrays.stage = device_stage_open(a, codes->device_index, problem->kernel, problem->shape.sizes,
                                     verifier_timing_arrays(problem->verifier), groups, count);
    load_arrays(&arrays, ROLE_INPUT);
    reply answer = {.timing_count = count, .timings = ARENA_NEW(a, timing, count)};
    if (arrays.stage.verdict.outcome == OUTCOME_OK) {
        time_alone(r, subjects, count, answer.timings);
    }
    device_stage_close(&arrays.stage);
    answer.verdict = arrays.stage.verdict;
    return answer;
}

/* Copies that lie `skew` bytes past a multiple of 64, as malloc's blocks may. */
static void *const *skew_arrays(arena *a, const shelved *problem, void *const *arrays, int skew) {
    const kernel *k = problem->kernel;
    void **moved =
        arena_copy(a, (const void *)arrays, sizeof *arrays * (size_t)kernel_argument_count(k));
    for (int i = 0; i < kernel_argument_count(k); i++) {
        layout l;
        if (skew % k->arrays[i].alignment == 0 &&
            layout_of(&k->arrays[i], &(bindings){.sizes = problem->shape.sizes}, &l)) {
            char *block = arena_alloc(a, layout_bytes(&l) + 64);
            char *place = block + (((uintptr_t)skew - (uintptr_t)block) % 64);
            moved[i] = memcpy(place, arrays[i], layout_bytes(&l));
        }
    }
    return moved;
}

reply measure_programs(arena *a, const request *r, const shelved *problem, const runnable *codes,
                       int count) {
    void *const *arrays = verifier_timing_arrays(problem->verifier);
    if (!arrays) {
        return (reply){.fault = FAULT_ENVIRONMENT,
                       .verdict = {OUTCOME_ABANDONED, "not enough memory for arrays to time on"}};
    }
    if (codes->group && codes->uses_device) {
        return measure_on_device(a, r, problem, codes, count);
    }
    arrays = r->skew ? skew_arrays(a, problem, arrays, r->skew) : arrays;
    copt_call call = call_prepare(problem->shape.sizes, arrays, r->threads);
    char **scratch = acquire_scratch(codes, count, &call);
    if (!scratch) {
        return (reply){.verdict = {OUTCOME_WRONG, TOO_MUCH_SCRATCH}};
    }
    call.scratch = *scratch;
    contender *contenders = ARENA_NEW(a, contender, count);
    timed *subjects = ARENA_NEW(a, timed, count);
    for (int i = 0; i < count; i++) {
        contenders[i] = (contender){&codes[i], call, problem->verifier, 0, r->patience, 0};
        subjects[i] = (timed){run_contender, prepare_contender, .context = &contenders[i]};
    }
    reply answer = {.timing_count = count, .timings = ARENA_NEW(a, timing, count)};
    time_alone(r, subjects, count, answer.timings);
    copt_scratch_release(scratch);
    for (int i = 0; i < count; i++) {
        if (contenders[i].status != 0) {
            const char *cause = copt_strerror(contenders[i].status);
            answer.verdict = (verdict){OUTCOME_WRONG, arena_format(a, "it refuses: %s", cause)};
        }
    }
    return answer;
}
