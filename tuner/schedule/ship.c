#include "tuner/schedule/ship.h"

#include "tuner/verify/shapes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A thorough check makes some dozens of calls. Past this many operations for each second of the
 * budget, the quick one stands in at that shape. */
static const double THOROUGH_OPERATIONS = 1e9;

static bool leaves_sizes_free(const workload *work) {
    for (int i = 0; i < work->kernel->size_count; i++) {
        if (work->rule.low.sizes[i] != work->rule.high.sizes[i]) {
            return true;
        }
    }
    return false;
}

/* The numbers among "rows=6 pack=b depth=256". */
static int tiles_of(const char *parameters, int64_t tiles[MAX_PARAMETERS]) {
    int count = 0;
    for (const char *at = strchr(parameters, '='); at && count < MAX_PARAMETERS;
         at = strchr(at + 1, '=')) {
        int64_t number = strtoll(at + 1, NULL, 10);
        if (number > 1) {
            tiles[count++] = number;
        }
    }
    return count;
}

static bool verify_pick(session *s, const job *j, trial *t) {
    const workload *work = &t->unit->work;
    program code = {1, &t->object, false};
    problem p = {work->kernel, 0, NULL, s->machine.threads};
    verdict result = {OUTCOME_OK, NULL};
    if (leaves_sizes_free(work)) {
        int64_t tiles[MAX_PARAMETERS];
        int tile_count = tiles_of(t->parameters, tiles);
        p.shape_count =
            shapes_for_checking(s->arena, j->whole, &work->rule, tiles, tile_count, &p.shapes);
        if (p.shape_count > 0 && !session_verify(s, &p, &code, CHECK_THOROUGH, &result)) {
            return false;
        }
    }
    for (int i = 0; i < work->shape_count && result.outcome == OUTCOME_OK; i++) {
        double operations = kernel_estimate(work->kernel, &work->shapes[i]).operations;
        bool affordable = i == 0 && operations < THOROUGH_OPERATIONS * fmax(s->kernel_budget, 5);
        p.shape_count = 1;
        p.shapes = &work->shapes[i];
        if (!session_verify(s, &p, &code, affordable ? CHECK_THOROUGH : CHECK_QUICK, &result)) {
            return false;
        }
    }
    if (result.outcome != OUTCOME_OK) {
        trial_fail(s, t, result);
        /* What passed the search's check and fails this one is wrong at edges, as its kin will be.
         */
        t->offer->passes = 0;
    }
    return true;
}

static bool build_picks(session *s, const roster *r) {
    trial **picks = NULL;
    int count = 0;
    for (int i = 0; i < r->job_count; i++) {
        for (int g = 0; g < r->jobs[i].chosen->plan->group_count; g++) {
            ARENA_PUSH(s->arena, picks, count, r->jobs[i].picks[g]);
        }
    }
    session_tell(s, MESSAGE_STATUS, "compiling");
    return trials_build(s, picks, count, INFINITY);
}

static bool has_failed_pick(const job *j) {
    for (int g = 0; g < j->chosen->plan->group_count; g++) {
        if (trial_failed(j->picks[g])) {
            return true;
        }
    }
    return false;
}

static bool verify_job(session *s, job *j) {
    session_tell(s, MESSAGE_STATUS, "verifying %s", j->work.name);
    for (int g = 0; g < j->chosen->plan->group_count; g++) {
        trial *t = j->picks[g];
        if (j->runs_here && !trial_failed(t) && !verify_pick(s, j, t)) {
            return false;
        }
        if (!trial_failed(t)) {
            store_put_object(s->store, t->key, &t->object);
        }
    }
    j->is_verified = j->is_verified || j->runs_here;
    return true;
}

bool ship_groups(session *s, roster *r) {
    for (bool again = true; again;) {
        again = false;
        if (!build_picks(s, r)) {
            return false;
        }
        for (int i = 0; i < r->job_count; i++) {
            if (!verify_job(s, &r->jobs[i])) {
                return false;
            }
        }
        for (int i = 0; i < r->job_count; i++) {
            job *j = &r->jobs[i];
            if (has_failed_pick(j)) {
                again = true;
                if (!job_choose(s, j, j->chosen)) {
                    return false;
                }
            }
        }
    }
    return true;
}

/* The driver at a shape of each variant that it can choose here, and at the edges of the last. */
static bool verify_driver(session *s, const job *jobs, const tuned_kernel *k, object driver) {
    shape *shapes = NULL;
    int count = 0;
    fault blame = FAULT_INTERNAL;
    const target *serving = NULL;
    for (const job *j = jobs; j < jobs + k->variant_count; j++) {
        serving = !serving && j->runs_here ? j->work.target : serving;
        if (j->work.target != serving) {
            continue;
        }
        blame = job_blame(j) == FAULT_INPUT ? FAULT_INPUT : blame;
        ARENA_PUSH(s->arena, shapes, count, j->work.shapes[0]);
        const shape *edges = NULL;
        int edge_count =
            leaves_sizes_free(&j->work)
                ? shapes_for_checking(s->arena, j->whole, &j->work.rule, NULL, 0, &edges)
                : 0;
        for (int i = 0; i < edge_count; i++) {
            ARENA_PUSH(s->arena, shapes, count, edges[i]);
        }
    }
    problem p = {k->kernel, count, shapes, s->machine.threads};
    program code = driver_program(s->arena, k, driver);
    verdict result = {OUTCOME_OK, NULL};
    session_tell(s, MESSAGE_STATUS, "verifying %s as a whole", k->kernel->name);
    if (count > 0 && !session_verify(s, &p, &code, CHECK_QUICK, &result)) {
        return false;
    }
    return result.outcome == OUTCOME_OK ||
           diag_fail(s->diag, blame, "the groups of %s are right alone but wrong together: %s",
                     k->kernel->name, result.detail);
}

static int gather_kernels(session *s, const roster *r, tuned_kernel **kernels) {
    variant *variants = ARENA_NEW(s->arena, variant, r->job_count);
    int count = 0;
    for (int i = 0; i < r->job_count; i++) {
        const job *j = &r->jobs[i];
        variants[i] = job_variant(s->arena, j);
        if (count == 0 || (*kernels)[count - 1].kernel != j->whole) {
            ARENA_PUSH(s->arena, *kernels, count,
                       (tuned_kernel){j->whole, s->machine.threads, 0, &variants[i]});
        }
        (*kernels)[count - 1].variant_count++;
    }
    return count;
}

bool ship_drivers(session *s, const roster *r, library *result) {
    tuned_kernel *kernels = NULL;
    int count = gather_kernels(s, r, &kernels);
    compile_job *sources = ARENA_NEW(s->arena, compile_job, count);
    object *drivers = ARENA_NEW(s->arena, object, count);
    verdict *verdicts = ARENA_NEW(s->arena, verdict, count);
    for (int i = 0; i < count; i++) {
        sources[i] = driver_job(s, s->arena, &kernels[i]);
    }
    if (!session_compile(s, sources, count, INFINITY, drivers, verdicts)) {
        return false;
    }
    const job *jobs = r->jobs;
    for (int i = 0; i < count; i++) {
        if (verdicts[i].outcome != OUTCOME_OK) {
            return diag_fail(s->diag, FAULT_INTERNAL, "the driver of %s does not compile: %s",
                             kernels[i].kernel->name, verdicts[i].detail);
        }
        if (!verify_driver(s, jobs, &kernels[i], drivers[i])) {
            return false;
        }
        store_put_object(s->store, session_object_key(&sources[i]), &drivers[i]);
        jobs += kernels[i].variant_count;
    }
    result->kernel_count = count;
    result->kernels = kernels;
    result->drivers = drivers;
    return true;
}
