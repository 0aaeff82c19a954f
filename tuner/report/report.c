#include "tuner/report/report.h"

#include "base/clock.h"
#include "tuner/report/edits.h"
#include "tuner/report/priorities.h"
#include "tuner/schedule/turn.h"

#include <math.h>
#include <string.h>

/* The probes of the caches, and the scaling of one variant. Both together get at most a share. */
static const double ROOFS_SECONDS = 0.8;
static const double SCALING_SECONDS = 0.4;
static const double MEASURING_SHARE = 0.12;
static const double EXPLORING_SHARE = 0.5;

/* A probe cannot be stopped, so none starts this close to the deadline. */
static const double MARGIN_SECONDS = 0.15;

double report_reserve(const roster *r, double budget, bool explores) {
    double seconds = ROOFS_SECONDS;
    for (const job *j = r->jobs; j < r->jobs + r->job_count; j++) {
        bool scales =
            j->runs_here && !j->is_last_resort && !j->is_stand_in && !j->work.target->device;
        seconds += scales && j->work.threads > 1 ? SCALING_SECONDS : 0;
    }
    return explores ? EXPLORING_SHARE * budget : fmin(seconds, MEASURING_SHARE * budget);
}

typedef struct {
    const session *command;
    bool may_time;
} limits;

static bool is_out_of_time(void *context) {
    const limits *l = context;
    return !l->may_time || session_cancelled(l->command) ||
           clock_seconds() > l->command->deadline - MARGIN_SECONDS;
}

/* Notes of an explored kernel's search would read as the library's own. */
static void pass_on(void *context, message_kind kind, const char *message) {
    const limits *l = context;
    if (kind != MESSAGE_NOTE) {
        session_tell(l->command, kind, "%s", message);
    }
}

void add_place(fact *record, position at) {
    if (at.source && at.source->text && at.line > 0) {
        line_span line = line_around(at.source, position_offset(at));
        const char *start = at.source->text + line.from;
        size_t indent = strspn(start, " ");
        fact_add_text(record, "file", at.source->path);
        fact_add_number(record, "line", at.line);
        fact_add_text(record, "text",
                      arena_strndup(record->arena, start + indent, line.to - line.from - indent));
    }
}

static const char *why_untimed(const report_request *request, const variant_summary *v) {
    if (v->speed_count > 0) {
        return NULL;
    }
    if (v->is_last_resort || v->job->is_stand_in) {
        return "this variant is a fallback, and is never tuned";
    }
    if (!v->job->runs_here) {
        return "this machine cannot run the code";
    }
    if (v->from_lock && v->is_timed) {
        return "its choices came from the lock, so this run timed nothing of it";
    }
    return request->may_time ? "the search did not reach it" : "this run timed nothing";
}

static bool is_drop_in(const report_request *request, const kernel *k) {
    const char *folder = request->blas_folder;
    return folder && starts_with(k->at.source->path, folder);
}

static const char *origin_of(const variant_summary *v) {
    if (v->is_last_resort) {
        return "portable";
    }
    return v->from_lock ? "lock" : v->is_timed ? "tuned" : "first guess";
}

static void add_heading(const study *y, fact *f) {
    const variant_summary *v = y->summary;
    const workload *work = &y->job->work;
    fact_add_text(f, "name", v->name);
    fact_add_text(f, "target", work->target->name);
    fact_add_text(f, "serves", shape_rule_text(y->arena, y->job->whole, &work->rule));
    fact_add_text(f, "shape", shape_text(y->arena, y->job->whole, work->shapes));
    fact_add_number(f, "threads", work->threads);
    fact_add_text(f, "origin", origin_of(v));
    fact_add_flag(f, "fallback", v->is_last_resort || y->job->is_stand_in);
    fact_add_flag(f, "drop_in", y->is_drop_in);
    fact_add_flag(f, "verified", v->is_verified);
    fact_add_flag(f, "emulated", v->is_emulated);
}

static void add_machine(const session *s, fact *f) {
    fact_add_text(f, "name", s->machine.name);
    fact_add_number(f, "cores", s->machine.cores);
    fact_add_text(f, "device", s->device);
}

/* Gives the list of its variants. */
static fact *add_kernel(const kernel *k, fact *f) {
    fact_add_text(f, "name", k->name);
    fact_add_text(f, "file", k->at.source->path);
    fact_add_text(f, "spec", k->at.source->text);
    return fact_add_list(f, "variants");
}

static void add_kernels(session *s, const report_request *request, fact *kernels) {
    static void (*const SECTIONS[])(const study *,
                                    fact *) = {add_heading, add_speeds, add_searches, add_groups,
                                               add_gpu,     add_memory, add_numerics, add_scaling};
    study *studies = ARENA_NEW(s->arena, study, request->variant_count);
    fact **variants = ARENA_NEW(s->arena, fact *, request->variant_count);
    fact *list = NULL;
    for (int i = 0; i < request->variant_count; i++) {
        const variant_summary *v = &request->variants[i];
        const job *j = v->job;
        if (!list || j->whole != v[-1].job->whole) {
            list = add_kernel(j->whole, fact_add_record(kernels, NULL));
        }
        studies[i] = (study){s,
                             s->arena,
                             request,
                             v,
                             j,
                             why_untimed(request, v),
                             accesses_of(s->arena, j->whole, j->work.shapes),
                             is_drop_in(request, j->whole)};
        variants[i] = fact_add_record(list, NULL);
        fact_add_number(variants[i], "number", i + 1);
        for (int n = 0; n < COUNT_OF(SECTIONS); n++) {
            SECTIONS[n](&studies[i], variants[i]);
        }
    }
    add_priorities(studies, variants, request->variant_count);
}

const fact *report_gather(session *s, const report_request *request) {
    if (request->explores) {
        turn_take(s);
    }
    limits bounds = {s, request->may_time};
    diag ignored = diag_new(s->arena);
    session own = *s;
    own.observer = (observer){pass_on, is_out_of_time, &bounds};
    own.diag = &ignored;
    fact *report = fact_new_record(s->arena);
    fact_add_text(report, "format", "copt report");
    fact_add_number(report, "version", REPORT_VERSION);
    fact_add_text(report, "copt_version", COPT_VERSION);
    fact_add_text(report, "library", request->library_name);
    fact_add_flag(report, "explored", request->explores);
    add_machine(s, fact_add_record(report, "machine"));
    add_kernels(&own, request, fact_add_list(report, "kernels"));
    return report;
}
