#include "tuner/worker/serve.h"

#include "base/process.h"
#include "tuner/worker/check.h"
#include "tuner/worker/device.h"
#include "tuner/worker/measure.h"
#include "tuner/worker/watchdog.h"

#include <inttypes.h>
#include <math.h>

static const double shelf_capacity = 192e6;

static const char other_device[] =
    "copt-worker does not find the OpenCL device that this program uses: look for a change to "
    "OCL_ICD_FILENAMES or OCL_ICD_VENDORS since OpenCL was opened";

/* Those of the last request stay loaded: it is most often followed by one for another shape. */
typedef struct {
    arena *arena; /* NULL if there are none */
    digest key;
    digest lone_code; /* of a single program: it may be a batch, with many entries */
    int count;
    runnable *codes;
} loaded_programs;

static void unload_programs(loaded_programs *loaded) {
    for (int i = 0; i < loaded->count; i++) {
        runnable_unload(&loaded->codes[i]);
    }
    if (loaded->arena) {
        arena_destroy(loaded->arena);
    }
    *loaded = (loaded_programs){0};
}

static digest digest_of_code(arena *a, const program *p) {
    text digests = text_new(a);
    for (const object *o = p->objects; o < p->objects + p->object_count; o++) {
        text_add(&digests, digest_of(o->code.data, o->code.size).hex);
    }
    return digest_of_string(digests.data);
}

static bool load_programs(arena *a, loaded_programs *loaded, const request *r, diag *d) {
    bytes encoded = r->programs;
    digest key = digest_of_string(arena_format(
        a, "%s %" PRIx64, digest_of(encoded.data, encoded.size).hex, r->emulator.features));
    if (digest_equal(loaded->key, key)) {
        return true;
    }
    const program *programs = NULL;
    int count = programs_decode(a, encoded, &programs);
    bool is_lone = count == 1 && !r->emulator.qemu;
    digest lone_code = is_lone ? digest_of_code(a, programs) : (digest){0};
    if (is_lone && digest_equal(loaded->lone_code, lone_code) &&
        runnable_aim(programs, loaded->codes, d)) {
        loaded->key = key;
        return true;
    }
    unload_programs(loaded);
    if (count == 0) {
        return diag_fail(d, FAULT_INTERNAL, "a program to run has no object with an entry");
    }
    loaded->arena = arena_create();
    loaded->codes = ARENA_NEW(loaded->arena, runnable, count);
    for (; loaded->count < count; loaded->count++) {
        const program *code = &programs[loaded->count];
        runnable *place = &loaded->codes[loaded->count];
        if (!(r->emulator.qemu ? runnable_emulate(loaded->arena, code, &r->emulator, place, d)
                               : runnable_load(code, place, d))) {
            return false;
        }
    }
    loaded->key = key;
    loaded->lone_code = lone_code;
    return true;
}

static reply fault_reply(const diag *d) {
    return (reply){.fault = d->fault, .verdict = {OUTCOME_ABANDONED, diag_cause(d)}};
}

/* FAULT_INTERNAL from compiling or linking is the candidate's fault; any other is not. */
static reply build_failure(const diag *d) {
    return d->fault == FAULT_INTERNAL ? (reply){.verdict = {OUTCOME_UNCOMPILABLE, diag_cause(d)}}
                                      : fault_reply(d);
}

static reply answer_compile(arena *a, const request *r, standby *clang, diag *d) {
    reply answer = {0};
    if (!compile_ahead(a, &r->job, r->keeps_clang ? clang : NULL, &answer.object, d)) {
        return build_failure(d);
    }
    const object *o = &answer.object;
    if (o->opencl && r->has_device) {
        answer.verdict = target_runs_here(r->job.target)
                             ? device_build(a, o->device_index, o->opencl)
                             : (verdict){OUTCOME_ABANDONED, other_device};
    }
    return answer;
}

static reply answer_run(arena *a, const request *r, shelf *problems, loaded_programs *loaded,
                        diag *d) {
    if (!load_programs(a, loaded, r, d)) {
        return build_failure(d);
    }
    const shelved *problem = shelf_get(problems, r->kernel, &r->shape, d);
    if (!problem) {
        return fault_reply(d);
    }
    reply answer = r->kind == REQUEST_VERIFY
                       ? check_program(a, r, problem, &loaded->codes[0])
                       : measure_programs(a, r, problem, loaded->codes, loaded->count);
    /* A fault on a device spoils its context for good. */
    answer.is_last = answer.verdict.outcome == OUTCOME_CRASHED;
    return answer;
}

static reply answer_message(arena *a, bytes message, shelf *problems, loaded_programs *loaded,
                            standby *clang) {
    diag d = diag_new(a);
    request r;
    if (!request_decode(a, message, &r)) {
        diag_fail(&d, FAULT_ENVIRONMENT, "copt-worker %s cannot read its request", COPT_VERSION);
        return fault_reply(&d);
    }
    watchdog_limit_children_too(r.kind == REQUEST_COMPILE ? r.patience : INFINITY);
    reply answer = r.kind == REQUEST_COMPILE ? answer_compile(a, &r, clang, &d)
                                             : answer_run(a, &r, problems, loaded, &d);
    /* No deadline is known here, so only what is not the candidate's fault abandons it. */
    if (answer.verdict.outcome == OUTCOME_ABANDONED && !answer.fault) {
        answer.fault = FAULT_ENVIRONMENT;
    }
    return answer;
}

bool serve(int channel) {
    shelf problems = {.capacity = shelf_capacity};
    loaded_programs loaded = {0};
    standby clang = {0};
    bool was_asked = false;
    for (bool open = true; open;) {
        arena *a = arena_create();
        bytes message;
        open = channel_receive(a, channel, INFINITY, &message) == CHANNEL_OK;
        if (open) {
            was_asked = true;
            reply answer = answer_message(a, message, &problems, &loaded, &clang);
            open = channel_send(channel, reply_encode(a, &answer));
        }
        arena_destroy(a);
    }
    unload_programs(&loaded);
    shelf_clear(&problems);
    standby_stop(&clang);
    return was_asked;
}
