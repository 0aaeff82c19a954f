#include "tuner/schedule/ship.h"

#include "gen/compile/dispatch.h"
#include "tuner/schedule/checks.h"
#include "tuner/schedule/emulation.h"
#include "tuner/verify/shapes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A thorough check makes dozens of calls and several sets of data. At a shape with more operations
 * than this for each second of the budget (and one more), the quick check stands in. */
static const double THOROUGH_OPERATIONS = 5e8;

/* For the estimate of shipping: a kernel's driver, and the edge shapes of one group. */
static const double DRIVER_SECONDS = 0.2;
static const double EDGES_SECONDS = 0.2;
static const double SIDE_BY_SIDE = 0.7; /* of the time, where checks share out over cores */

typedef struct {
    session *session;
    int count;
    check *checks;
} checklist;

static void add_check(checklist *list, const job *j, check wanted) {
    wanted.problem.threads = j->work.threads;
    wanted.emulator = j->emulator;
    /* qemu is too slow for dozens of calls at each shape. */
    wanted.depth = j->emulator ? CHECK_QUICK : wanted.depth;
    if (wanted.problem.shape_count > 0) {
        ARENA_PUSH(list->session->arena, list->checks, list->count, wanted);
    }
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

/* The spec's own kernel, if the group is just that at the job's sizes. The driver's checks then
 * reuse the group's data and expected results, which cost more than the calls. */
static const kernel *kernel_to_check(const job *j, const trial *t) {
    const kernel *own = t->unit->work.kernel;
    const plan *p = j->chosen->plan;
    bool is_whole =
        p->group_count == 1 && digest_equal(kernel_digest(own), kernel_digest(j->work.kernel));
    for (int i = 0; is_whole && i < kernel_argument_count(own); i++) {
        is_whole = p->groups[0].arrays[i] == i && !j->whole->arrays[i].is_packed;
    }
    return is_whole ? j->whole : own;
}

static check_depth depth_at(const session *s, const workload *work, int which) {
    double operations = kernel_estimate(work->kernel, &work->shapes[which]).operations;
    bool affordable = which == 0 && operations < THOROUGH_OPERATIONS * (1 + s->kernel_budget);
    return affordable ? CHECK_THOROUGH : CHECK_QUICK;
}

/* Under qemu, the edge shapes stand in for it where there are any. */
static bool checks_timing_shape(const job *j) {
    return !j->emulator || !leaves_sizes_free(&j->work);
}

static void list_pick(checklist *list, const job *j, int which) {
    session *s = list->session;
    trial *t = j->picks[which];
    const workload *work = &t->unit->work;
    check c = {.problem = {.kernel = kernel_to_check(j, t)},
               .code = {1, &t->object, false},
               .depth = CHECK_THOROUGH,
               .owner = t};
    if (leaves_sizes_free(work)) {
        int64_t tiles[MAX_PARAMETERS];
        int tile_count = tiles_of(t->parameters, tiles);
        c.problem.shape_count = shapes_for_checking(s->arena, j->whole, &work->rule, tiles,
                                                    tile_count, &c.problem.shapes);
        add_check(list, j, c);
    }
    /* The first timing shape, and the others if the pick won on them. */
    for (int i = 0; checks_timing_shape(j) && i < (isfinite(t->seconds) ? work->shape_count : 1);
         i++) {
        c.problem.shape_count = 1;
        c.problem.shapes = &work->shapes[i];
        c.depth = depth_at(s, work, i);
        c.findings = i == 0 ? &j->findings[which] : NULL;
        add_check(list, j, c);
    }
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

static bool all_picks_stand(const roster *r) {
    for (int i = 0; i < r->job_count; i++) {
        if (has_failed_pick(&r->jobs[i])) {
            return false;
        }
    }
    return true;
}

static void store_objects(session *s, const job *j) {
    for (int g = 0; g < j->chosen->plan->group_count; g++) {
        store_put_object(s->store, j->picks[g]->key, &j->picks[g]->object);
    }
}

static void keep_picks(session *s, const roster *r) {
    for (job *j = r->jobs; j < r->jobs + r->job_count; j++) {
        j->is_verified = j->is_verified || j->runs_here || j->emulator;
        store_objects(s, j);
    }
}

/* The driver at a shape of each variant that it can choose here, and at the edges of free sizes. */
static void list_driver(checklist *list, job *jobs, const tuned_kernel *k, object driver) {
    arena *a = list->session->arena;
    const target **targets = ARENA_NEW(a, const target *, k->variant_count);
    for (int i = 0; i < k->variant_count; i++) {
        targets[i] = jobs[i].work.target;
    }
    const target *serving = dispatch_here(a, targets, k->variant_count);
    for (job *j = jobs; j < jobs + k->variant_count; j++) {
        bool on_device = j->work.target->device != NULL;
        /* The guest has no OpenCL to link a device's driver with. */
        bool is_emulated = j->emulator && !j->is_last_resort && !targets[0]->device;
        if (!is_emulated && (on_device ? !j->runs_here : j->work.target != serving)) {
            continue;
        }
        program code = driver_program(a, k, driver, on_device);
        check c = {{k->kernel, 1, j->work.shapes, 0}, code, CHECK_QUICK, .owner = j};
        if (checks_timing_shape(j)) {
            c.findings = &j->findings[j->chosen->plan->group_count];
            add_check(list, j, c);
            c.findings = NULL;
        }
        if (leaves_sizes_free(&j->work)) {
            c.problem.shape_count =
                shapes_for_checking(a, j->whole, &j->work.rule, NULL, 0, &c.problem.shapes);
            add_check(list, j, c);
        }
    }
}

/* Marks the picks that are wrong. A driver that is wrong with right picks ends the command. */
static bool judge(session *s, const roster *r, const checklist *list) {
    for (const check *c = list->checks; c < list->checks + list->count; c++) {
        if (c->verdict.outcome == OUTCOME_OK) {
            continue;
        }
        if (c->code.is_driver) {
            const job *j = c->owner;
            return !all_picks_stand(r) ||
                   diag_fail(s->diag, job_blame(j),
                             "the groups of %s are right alone but wrong in the library: %s",
                             j->work.name, c->verdict.detail);
        }
        trial *t = c->owner;
        if (!trial_failed(t)) {
            /* What fails only this check is wrong at edges, as its kin will be: passing the
             * search's check earns the template no more patience. */
            t->offer->passes = 0;
            trial_fail(s, t, c->verdict);
        }
    }
    return true;
}

/* Groups and drivers are checked in one run, groups first, so that they can share data. */
static bool verify_all(session *s, const roster *r, const library *l) {
    checklist list = {.session = s};
    for (job *j = r->jobs; j < r->jobs + r->job_count; j++) {
        j->findings = ARENA_NEW(s->arena, findings, j->chosen->plan->group_count + 1);
        for (int g = 0; (j->runs_here || j->emulator) && g < j->chosen->plan->group_count; g++) {
            list_pick(&list, j, g);
        }
    }
    job *jobs = r->jobs;
    for (int i = 0; i < l->kernel_count; i++) {
        list_driver(&list, jobs, &l->kernels[i], l->drivers[i]);
        jobs += l->kernels[i].variant_count;
    }
    session_tell(s, MESSAGE_STATUS, "verifying");
    return checks_run(s, list.checks, list.count) && judge(s, r, &list);
}

static int gather_kernels(session *s, const roster *r, tuned_kernel **kernels) {
    variant *variants = ARENA_NEW(s->arena, variant, r->job_count);
    int count = 0;
    for (int i = 0; i < r->job_count; i++) {
        const job *j = &r->jobs[i];
        variants[i] = job_variant(s->arena, j);
        if (count == 0 || (*kernels)[count - 1].kernel != j->whole) {
            ARENA_PUSH(s->arena, *kernels, count, (tuned_kernel){j->whole, 0, &variants[i]});
        }
        (*kernels)[count - 1].variant_count++;
    }
    return count;
}

static bool build_drivers(session *s, const roster *r, library *result) {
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
    for (int i = 0; i < count; i++) {
        if (verdicts[i].outcome != OUTCOME_OK) {
            return diag_fail(s->diag, FAULT_INTERNAL, "the driver of %s does not compile: %s",
                             kernels[i].kernel->name, verdicts[i].detail);
        }
        store_put_object(s->store, session_object_key(&sources[i]), &drivers[i]);
    }
    result->kernel_count = count;
    result->kernels = kernels;
    result->drivers = drivers;
    return true;
}

bool ship(session *s, roster *r, library *result) {
    emulation_arrange(s, r, result->runtime_folder);
    for (;;) {
        if (!build_picks(s, r) ||
            (all_picks_stand(r) && !(build_drivers(s, r, result) && verify_all(s, r, result)))) {
            return false;
        }
        if (all_picks_stand(r)) {
            keep_picks(s, r);
            return true;
        }
        for (job *j = r->jobs; j < r->jobs + r->job_count; j++) {
            if (has_failed_pick(j) && !job_choose(s, j, j->chosen)) {
                return false;
            }
        }
    }
}

static double seconds_to_check(const session *s, const workload *work, bool is_timed) {
    double seconds = leaves_sizes_free(work) ? EDGES_SECONDS : 0;
    for (int i = 0; i < (is_timed ? work->shape_count : 1); i++) {
        seconds += verifier_estimate_seconds(work->kernel, &work->shapes[i], depth_at(s, work, i));
    }
    return seconds;
}

double ship_estimate_seconds(const session *s, const roster *r) {
    double seconds = 0;
    for (const job *j = r->jobs; j < r->jobs + r->job_count; j++) {
        seconds += j == r->jobs || j->whole != j[-1].whole ? DRIVER_SECONDS : 0;
        for (int g = 0; j->runs_here && g < j->chosen->plan->group_count; g++) {
            seconds += seconds_to_check(s, &j->chosen->units[g]->work, !j->is_last_resort);
        }
    }
    return s->machine.cores > 1 ? SIDE_BY_SIDE * seconds : seconds;
}

bool ship_compile_ahead(session *s, const roster *r) {
    if (!build_picks(s, r)) {
        return false;
    }
    for (const job *j = r->jobs; j < r->jobs + r->job_count; j++) {
        if (!has_failed_pick(j)) {
            store_objects(s, j);
        }
    }
    return true;
}
