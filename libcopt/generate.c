#include "libcopt/generate.h"

#include "libcopt/blas.h"
#include "libcopt/cluster.h"
#include "libcopt/dump.h"
#include "libcopt/lineup.h"
#include "libcopt/pipeline.h"
#include "tuner/report/report.h"
#include "tuner/schedule/choose.h"

/* Ends early enough for the report to measure within the budget too. */
static bool build_ahead_of_report(pipeline *p, roster *r, library *l) {
    session *s = &p->session;
    double budget = request_budget(p->request);
    double reserve = report_reserve(r, budget, p->request->explore);
    if (p->request->explore) {
        s->kernel_budget *= 1 - (reserve / budget);
    }
    s->deadline -= reserve;
    bool built = pipeline_build(p, &p->in.lock, budget - reserve, r, l);
    s->deadline += reserve;
    return built;
}

static bool run_stages(pipeline *p, generate_result *result) {
    session *s = &p->session;
    const generate_request *request = p->request;
    roster r = {0};
    if (!pipeline_line_up(p, request, &p->in, &r)) {
        return false;
    }
    if (request->emit != EMIT_LIBRARY) {
        result->dump = choose_all(s, &r, &p->in.lock, 0) ? dump_stage(s, &r, request->emit) : NULL;
        return result->dump != NULL;
    }
    library l;
    if (!pipeline_prepare(p) || !build_ahead_of_report(p, &r, &l)) {
        return false;
    }
    for (int i = 0; i < r.job_count; i++) {
        ARENA_PUSH(s->arena, result->variants, result->variant_count, job_summary(s, &r.jobs[i]));
    }
    return pipeline_deliver(p, &r, &l, result);
}

bool generate(arena *a, const generate_request *request, generate_result *result, diag *d) {
    *result = (generate_result){0};
    const generate_request whole = blas_complete(a, request);
    request = &whole;
    if (request->mpi) {
        return generate_on_cluster(a, request, result, d);
    }
    pipeline p;
    bool ok = pipeline_open(&p, a, request, NULL, d) && run_stages(&p, result);
    pipeline_close(&p);
    return ok;
}
