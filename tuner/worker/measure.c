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
 * the next sample. So it gets a tenth of the time at most. */
static void prepare_contender(void *context) {
    contender *c = context;
    watchdog_arm(c->patience * c->call.threads * MOST_BATCHES_A_TURN + runnable_grace(c->code));
    double start = clock_seconds();
    if (start >= c->next_restore) {
        verifier_restore(c->verifier);
        c->next_restore = start + 10 * (clock_seconds() - start);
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
    device_stage *stage;
    const device_group *code;
    const kernel *kernel;
    double patience;
    double seconds; /* of the last run */
} device_contender;

static void prepare_on_device(void *context) {
    const device_contender *c = context;
    watchdog_arm(c->patience);
    for (int i = 0; i < c->stage->count; i++) {
        if (c->kernel->arrays[i].role == ROLE_OUTPUT && kernel_reads_old_values(c->kernel, i)) {
            device_stage_reload(c->stage, i);
        }
    }
}

static void run_on_device(void *context, int64_t calls) {
    device_contender *c = context;
    c->seconds = device_stage_run(c->stage, c->code, calls);
}

static double device_seconds(void *context) {
    return ((const device_contender *)context)->seconds;
}

static reply measure_on_device(arena *a, const request *r, const shelved *problem,
                               const runnable *codes, int count) {
    device_stage stage;
    device_group *groups = ARENA_NEW(a, device_group, count);
    device_contender *contenders = ARENA_NEW(a, device_contender, count);
    timed *subjects = ARENA_NEW(a, timed, count);
    for (int i = 0; i < count; i++) {
        double patience = r->patience * MOST_BATCHES_A_TURN + runnable_grace(&codes[i]);
        groups[i] = (device_group){codes[i].group, codes[i].scratch_size};
        contenders[i] = (device_contender){&stage, &groups[i], problem->kernel, patience, 0};
        subjects[i] = (timed){run_on_device, prepare_on_device, &contenders[i], device_seconds};
    }
    verifier_restore(problem->verifier);
    stage = device_stage_open(a, codes->device_index, problem->kernel, problem->shape.sizes,
                              verifier_timing_arrays(problem->verifier), groups, count);
    reply answer = {.timing_count = count, .timings = ARENA_NEW(a, timing, count)};
    if (stage.verdict.outcome == OUTCOME_OK) {
        time_alone(r, subjects, count, answer.timings);
    }
    device_stage_close(&stage);
    answer.verdict = stage.verdict;
    return answer;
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
