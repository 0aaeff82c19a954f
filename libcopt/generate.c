#include "libcopt/generate.h"

#include "base/clock.h"
#include "gen/compile/device.h"
#include "libcopt/blas.h"
#include "libcopt/depfile.h"
#include "libcopt/dump.h"
#include "libcopt/inputs.h"
#include "libcopt/lineup.h"
#include "libcopt/outputs.h"
#include "tuner/machine/probe.h"
#include "tuner/schedule/choose.h"
#include "tuner/schedule/ship.h"
#include "tuner/schedule/strict.h"
#include "tuner/schedule/turn.h"

/* Hands the warnings so far to the observer. */
static void pass_warnings(session *s) {
    text *warnings = &s->diag->warnings;
    if (warnings->size > 0) {
        session_tell(s, MESSAGE_WARNING, "%.*s", (int)warnings->size - 1, warnings->data);
        *warnings = text_new(s->arena);
    }
}

static bool open_session(session *s, const generate_request *request, const inputs *in) {
    s->clang = request->tools.clang;
    s->worker_program = request->tools.worker;
    s->machine = machine_describe(s->arena);
    s->machine.threads = request->threads ? request->threads : s->machine.cores;
    s->device = in->targets[0]->device ? device_identity(s->arena, in->targets[0]->device) : NULL;
    if (s->device && request->emit == EMIT_LIBRARY) {
        session_tell(s, MESSAGE_NOTE, "the OpenCL device is %s", s->device);
    }
    s->kernel_budget = request_budget(request) / in->spec_count;
    s->store = store_open(request->emit == EMIT_LIBRARY ? request->cache_folder : NULL);
    s->crew = crew_create(s->worker_program, s->machine.cores);
    if (s->observer.cancelled) {
        crew_set_cancel(s->crew, s->observer.cancelled, s->observer.context);
    }
    s->templates = templates_open(request->tools.templates, request->template_folders.items,
                                  request->template_folders.count, s->diag);
    return s->templates != NULL;
}

static void close_session(session *s) {
    if (store_trouble(s->store)) {
        session_tell(s, MESSAGE_WARNING, "warning: %s", store_trouble(s->store));
    }
    if (s->templates) {
        templates_close(s->templates);
    }
    crew_destroy(s->crew);
    store_close(s->store);
    turn_leave(s);
}

static bool run_stages(session *s, const generate_request *request, const inputs *in,
                       depfile *sources, generate_result *result) {
    roster r = {0};
    if (!lineup_build(s, request, in, &r) ||
        (request->strict && !strict_check_entries(s, &r, &in->lock, request->lock_path))) {
        return false;
    }
    if (request->emit != EMIT_LIBRARY) {
        result->dump = choose_all(s, &r, &in->lock, 0) ? dump_stage(s, &r, request->emit) : NULL;
        return result->dump != NULL;
    }
    library l = {
        .name = in->name, .has_blas = request->blas, .runtime_folder = request->tools.runtime};
    if (!outputs_prepare(s->arena, request, s->diag) || !depfile_prepare(s, in, sources) ||
        !choose_all(s, &r, &in->lock, request_budget(request)) || !ship(s, &r, &l) ||
        (request->strict && !strict_check_choices(s, &r, request->lock_path)) ||
        !outputs_write(s, request, &l, &r, &result->files) ||
        !depfile_write(s->arena, sources, &result->files, s->diag)) {
        return false;
    }
    for (int i = 0; i < r.job_count; i++) {
        ARENA_PUSH(s->arena, result->variants, result->variant_count, job_summary(s, &r.jobs[i]));
    }
    return true;
}

bool generate(arena *a, const generate_request *request, generate_result *result, diag *d) {
    *result = (generate_result){0};
    const generate_request whole = blas_complete(a, request);
    request = &whole;
    session s = {.arena = a, .observer = request->observer, .diag = d};
    s.deadline = clock_seconds() + request_budget(request);
    depfile sources = depfile_begin(request);
    inputs in;
    bool ok = inputs_read(a, request, &in, d);
    pass_warnings(&s);
    if (ok) {
        ok = open_session(&s, request, &in) && run_stages(&s, request, &in, &sources, result);
        pass_warnings(&s);
        close_session(&s);
    }
    return ok;
}
