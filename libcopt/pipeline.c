#include "libcopt/pipeline.h"

#include "base/clock.h"
#include "gen/compile/device.h"
#include "libcopt/lineup.h"
#include "libcopt/outputs.h"
#include "tuner/cluster/peers.h"
#include "tuner/machine/probe.h"
#include "tuner/report/report.h"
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
    s->store = s->peers ? peers_store(s->peers)
                        : store_open(request->emit == EMIT_LIBRARY ? request->cache_folder : NULL);
    s->crew = crew_create(s->worker_program, s->machine.cores);
    if (s->observer.cancelled) {
        crew_set_cancel(s->crew, s->observer.cancelled, s->observer.context);
    }
    s->templates = templates_open(request->tools.templates, request->template_folders.items,
                                  request->template_folders.count, s->diag);
    return s->templates != NULL;
}

bool pipeline_open(pipeline *p, arena *a, const generate_request *request, peers *cluster,
                   diag *d) {
    *p = (pipeline){.request = request, .sources = depfile_begin(request)};
    p->session = (session){.arena = a,
                           .peers = cluster,
                           .observer = cluster ? peers_observer(cluster) : request->observer,
                           .deadline = clock_seconds() + request_budget(request),
                           .diag = d};
    bool ok = inputs_read(a, request, &p->in, d);
    pass_warnings(&p->session);
    return ok && open_session(&p->session, request, &p->in);
}

void pipeline_close(pipeline *p) {
    session *s = &p->session;
    pass_warnings(s);
    if (s->store && store_trouble(s->store)) {
        session_tell(s, MESSAGE_WARNING, "warning: %s", store_trouble(s->store));
    }
    if (s->templates) {
        templates_close(s->templates);
    }
    crew_destroy(s->crew);
    store_close(s->store);
    turn_leave(s);
}

bool pipeline_prepare(pipeline *p) {
    session *s = &p->session;
    return outputs_prepare(s->arena, p->request, s->diag) &&
           depfile_prepare(s, &p->in, &p->sources);
}

bool pipeline_line_up(pipeline *p, const generate_request *request, const inputs *in, roster *r) {
    session *s = &p->session;
    return lineup_build(s, request, in, r) &&
           (!request->strict || strict_check_entries(s, r, &in->lock, request->lock_path));
}

bool pipeline_build(pipeline *p, const lock *known, double budget, roster *r, library *l) {
    session *s = &p->session;
    *l = (library){.name = p->in.name,
                   .has_blas = p->request->blas,
                   .runtime_folder = p->request->tools.runtime};
    return choose_all(s, r, known, budget) && (!peers_leads(s->peers) || ship(s, r, l));
}

bool pipeline_deliver(pipeline *p, const roster *r, const library *l, generate_result *result) {
    session *s = &p->session;
    const generate_request *request = p->request;
    if (request->strict && !strict_check_choices(s, r, request->lock_path)) {
        return false;
    }
    report_request wanted = {l->name,           result->variant_count,
                             result->variants,  request->setting_count,
                             request->settings, request_budget(request) > 0,
                             request->explore,  request->blas ? request->tools.blas_specs : NULL};
    return outputs_write(s, &p->sources, l, r, report_gather(s, &wanted), &result->files);
}
