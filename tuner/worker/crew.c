#include "tuner/worker/team.h"

#include <math.h>
#include <string.h>

/* A worker and its clang hold about 30 MB of their own between them, and all of copt has 500. */
enum { MOST_COMPILERS = 8, MOST_DEVICE_COMPILERS = 16 };

struct crew {
    arena *arena;
    team compilers, runner;
    bool is_resident; /* the teams then have one member between them */
};

static team make_team(arena *a, const char *worker_program, int member_count) {
    return (team){
        .program = arena_strdup(a, worker_program),
        .member_count = member_count,
        .members = ARENA_NEW(a, member, member_count),
    };
}

crew *crew_create(const char *worker_program, int compilers) {
    arena *a = arena_create();
    crew *c = ARENA_NEW(a, crew, 1);
    int count = compilers > MOST_DEVICE_COMPILERS ? MOST_DEVICE_COMPILERS : compilers;
    *c = (crew){a, make_team(a, worker_program, count < 1 ? 1 : count),
                make_team(a, worker_program, 1), false};
    return c;
}

crew *crew_create_resident(const char *worker_program) {
    crew *c = crew_create(worker_program, 1);
    c->runner = c->compilers;
    c->is_resident = true;
    team_start(&c->runner);
    return c;
}

void crew_destroy(crew *c) {
    if (c) {
        if (c->is_resident) {
            team_dismiss(&c->runner);
        }
        team_stop(&c->compilers);
        team_stop(&c->runner);
        arena_destroy(c->arena);
    }
}

void crew_set_cancel(crew *c, bool (*cancelled)(void *context), void *context) {
    c->compilers.cancelled = c->runner.cancelled = cancelled;
    c->compilers.cancel_context = c->runner.cancel_context = context;
}

bool crew_compile(crew *c, arena *a, const compile_job *jobs, int count, double deadline,
                  object *objects, verdict *verdicts, diag *d) {
    /* Under a deadline there are other candidates to spend the time on. */
    double patience = isfinite(deadline) ? 10 : 120;
    request *requests = ARENA_NEW(a, request, count);
    reply *replies = ARENA_NEW(a, reply, count);
    for (int i = 0; i < count; i++) {
        requests[i] =
            (request){.kind = REQUEST_COMPILE,
                      .patience = patience,
                      .job = jobs[i],
                      .has_device = jobs[i].target->device && target_runs_here(jobs[i].target),
                      .keeps_clang = c->is_resident};
    }
    team working = c->compilers;
    if (working.member_count > MOST_COMPILERS && count > 0 && !jobs[0].target->device) {
        working.member_count = MOST_COMPILERS;
    }
    bool sound = team_ask(&working, a, requests, count, deadline, replies, d);
    for (int i = 0; i < count; i++) {
        objects[i] = replies[i].object;
        verdicts[i] = replies[i].verdict;
        if (verdicts[i].outcome == OUTCOME_CRASHED || verdicts[i].outcome == OUTCOME_HUNG) {
            verdicts[i].detail = arena_format(a, "the compiler %s", verdicts[i].detail);
        }
    }
    return sound;
}

/* Far more than plain loops need, with a cache miss on every access. */
static double default_patience(const kernel *k, const shape *s) {
    kernel_cost cost = kernel_estimate(k, s);
    return 2 + 20e-9 * (cost.operations + cost.footprint);
}

/* A worker's copy of the kernel has no positions, so a fault in the user's data is met again here,
 * where the message can show its line. */
static void report_fault(const problem *p, const request *r, const diag *remote, diag *d) {
    if (remote->fault == FAULT_INPUT) {
        verifier *v = verifier_create(p->kernel, &r->shape, d);
        if (v) {
            verifier_destroy(v);
        }
    }
    diag_fail(d, remote->fault, "%s", diag_cause(remote));
}

/* What the verifier says has the shape already. */
static const char *with_shape(arena *a, const char *detail, const kernel *k, const shape *s) {
    const char *sizes = shape_text(a, k, s);
    return strstr(detail, sizes) ? detail : arena_format(a, "%s (at %s)", detail, sizes);
}

/* Asks `model` at one shape after another, until one fails. `give_up`, `timings` and `found` may be
 * NULL. */
static bool run_shapes(crew *c, arena *scratch, const problem *p, request model,
                       const double *give_up, double deadline, timing *timings, bytes *found,
                       verdict *result, diag *d) {
    text encoded = text_new(scratch);
    kernel_encode(p->kernel, &encoded);
    model.kernel = (bytes){encoded.data, encoded.size};
    model.threads = p->threads < 1 ? 1 : p->threads;
    *result = (verdict){OUTCOME_OK, NULL};
    for (int s = 0; s < p->shape_count && result->outcome == OUTCOME_OK; s++) {
        request r = model;
        for (int i = 0; i < p->kernel->size_count; i++) {
            r.shape.sizes[i] = p->shapes[s].sizes[i];
        }
        r.patience = model.patience > 0 ? model.patience : default_patience(p->kernel, &r.shape);
        r.give_up = give_up ? give_up[s] : INFINITY;
        reply answer;
        diag remote = diag_new(scratch);
        if (!team_ask(&c->runner, scratch, &r, 1, deadline, &answer, &remote)) {
            report_fault(p, &r, &remote, d);
            return false;
        }
        *result = answer.verdict;
        if (found) {
            *found = answer.findings;
        }
        if (result->outcome != OUTCOME_OK && p->kernel->size_count > 0) {
            result->detail = with_shape(scratch, result->detail, p->kernel, &r.shape);
        }
        for (int i = 0; timings && i < answer.timing_count; i++) {
            timings[i * p->shape_count + s] = answer.timings[i];
        }
    }
    return true;
}

/* Messages hold whole objects, so they stay out of the caller's arena, which may live long. */
static bool keep_verdict(arena *a, arena *scratch, bool sound, verdict *result) {
    result->detail = result->detail ? arena_strdup(a, result->detail) : NULL;
    arena_destroy(scratch);
    return sound;
}

bool crew_verify(crew *c, arena *a, const problem *p, const program *code, check_depth depth,
                 double patience, double deadline, verdict *result, diag *d) {
    arena *scratch = arena_create();
    request model = {.kind = REQUEST_VERIFY,
                     .patience = patience,
                     .programs = programs_encode(scratch, code, 1),
                     .depth = depth};
    bool sound = run_shapes(c, scratch, p, model, NULL, deadline, NULL, NULL, result, d);
    return keep_verdict(a, scratch, sound, result);
}

bool crew_examine(crew *c, arena *a, const problem *p, const program *code, const emulator *tools,
                  check_depth depth, verdict *result, bytes *found, diag *d) {
    arena *scratch = arena_create();
    request model = {.kind = REQUEST_VERIFY,
                     .programs = programs_encode(scratch, code, 1),
                     .emulator = tools ? *tools : (emulator){0},
                     .depth = depth,
                     .wants_findings = found != NULL};
    bool sound = run_shapes(c, scratch, p, model, NULL, INFINITY, NULL, found, result, d);
    if (found && found->size > 0) {
        found->data = arena_copy(a, found->data, found->size);
    }
    if (sound && tools && result->outcome != OUTCOME_OK) {
        result->detail = arena_format(scratch, "under %s: %s", tools->qemu, result->detail);
    }
    return keep_verdict(a, scratch, sound, result);
}

bool crew_time(crew *c, arena *a, const problem *p, const program *codes, int count, double seconds,
               const double *give_up, double deadline, timing *timings, verdict *result, diag *d) {
    arena *scratch = arena_create();
    request model = {.kind = REQUEST_TIME,
                     .programs = programs_encode(scratch, codes, count),
                     .seconds = seconds};
    bool sound = run_shapes(c, scratch, p, model, give_up, deadline, timings, NULL, result, d);
    return keep_verdict(a, scratch, sound, result);
}

double crew_time_skewed(crew *c, const problem *p, const program *code, int skew, double seconds,
                        double deadline) {
    arena *scratch = arena_create();
    diag ignored = diag_new(scratch);
    request model = {.kind = REQUEST_TIME,
                     .programs = programs_encode(scratch, code, 1),
                     .seconds = seconds,
                     .skew = skew};
    problem first = {p->kernel, 1, p->shapes, p->threads};
    timing measured = {0};
    verdict result;
    bool sound =
        run_shapes(c, scratch, &first, model, NULL, deadline, &measured, NULL, &result, &ignored);
    arena_destroy(scratch);
    return sound && result.outcome == OUTCOME_OK ? measured.typical : 0;
}
