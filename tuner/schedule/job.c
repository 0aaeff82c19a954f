#include "tuner/schedule/job.h"

#include "gen/kernel/packing.h"
#include "gen/plan/device.h"
#include "tuner/machine/memory.h"
#include "tuner/verify/shapes.h"

#include <math.h>
#include <string.h>

/* Verifying holds the arrays between guard pages, and timing holds them again. */
static const double COPIES_OF_ARRAYS = 2.5;

/* For one result. The reference needs hours for so many. */
static const double MOST_OPERATIONS = 1e12;

static bool check_memory(session *s, const job *j) {
    double available = machine_memory();
    for (int i = 0; i < j->work.shape_count; i++) {
        const shape *sizes = &j->work.shapes[i];
        double needed = COPIES_OF_ARRAYS * kernel_estimate(j->work.kernel, sizes).footprint;
        if (needed > available) {
            return diag_fail(s->diag, FAULT_ENVIRONMENT,
                             "%s is too large: verifying it takes about %.3g GB of memory, and "
                             "there are %.3g GB",
                             j->work.name, needed / 1e9, available / 1e9);
        }
    }
    return true;
}

/* Such a shape is a slip, and verifying it would never seem to end. */
static bool check_work(session *s, const job *j) {
    for (int i = 0; i < j->work.shape_count; i++) {
        kernel_cost cost = kernel_estimate(j->work.kernel, &j->work.shapes[i]);
        double each = cost.operations / fmax(cost.results, 1);
        if (each > MOST_OPERATIONS) {
            return diag_fail_at(s->diag, j->whole->at,
                                "%s is too long to verify: each result takes about %.1g "
                                "operations, and the limit is %.0g; make the long size 'any'",
                                j->work.name, each, MOST_OPERATIONS);
        }
    }
    return true;
}

static unit *find_unit(session *s, roster *r, const workload *work) {
    digest key = workload_key(s, work);
    for (int i = 0; i < r->unit_count; i++) {
        if (digest_equal(r->units[i]->key, key)) {
            return r->units[i];
        }
    }
    unit *u = unit_create(s, work);
    if (u) {
        ARENA_PUSH(s->arena, r->units, r->unit_count, u);
    }
    return u;
}

static bool add_route(session *s, roster *r, job *j, const plan *p, bool is_only) {
    route way = {.plan = p, .units = ARENA_NEW(s->arena, unit *, p->group_count)};
    double total = 1;
    for (int g = 0; g < p->group_count; g++) {
        workload work = j->work;
        work.kernel = p->groups[g].kernel;
        if (p->group_count > 1 || !is_only) {
            work.name =
                arena_format(s->arena, "%s, group %d of plan %s", work.name, g + 1, p->name);
        }
        way.units[g] = find_unit(s, r, &work);
        if (!way.units[g]) {
            return false;
        }
        kernel_cost cost = kernel_estimate(work.kernel, work.shapes);
        double effort = 1 + cost.operations + cost.bytes;
        total += effort;
        way.plain_share += unit_is_plain(way.units[g]) ? effort : 0;
    }
    way.plain_share /= total;
    ARENA_PUSH(s->arena, j->routes, j->route_count, way);
    return true;
}

/* With no `listed` rule, the general one. */
static bool add_job(session *s, roster *r, const spec *wanted, const target *t, int threads,
                    const shape_rule *listed) {
    arena *a = s->arena;
    const kernel *k = wanted->kernel;
    shape_rule rule = listed ? *listed : shape_rule_general();
    job j = {.whole = k,
             .work = {.target = t,
                      .threads = threads,
                      .rule = rule,
                      .is_rare = !listed && wanted->general_is_rare},
             .runs_here = target_runs_here(t)};
    /* A device's full name is long, and a library has only one. */
    const char *where = t->device ? arena_strndup(a, t->name, strcspn(t->name, "+")) : t->name;
    j.work.name = k->size_count == 0 ? arena_format(a, "%s for %s", k->name, where)
                                     : arena_format(a, "%s %s for %s", k->name,
                                                    shape_rule_text(a, k, &rule), where);
    j.work.kernel = kernel_specialise(a, kernel_as_packed(a, k, t->device != NULL), &rule);
    bool is_gpu = t->device && t->device->is_gpu;
    j.work.shape_count =
        (is_gpu ? shapes_for_gpu : shapes_for_timing)(a, k, &rule, &j.work.shapes, s->diag);
    if (j.work.shape_count == 0 || (j.runs_here && !(check_memory(s, &j) && check_work(s, &j)))) {
        return false;
    }
    const plan *plans = NULL;
    int plan_count = plan_kernel(a, j.work.kernel, j.work.shapes, &plans);
    for (int i = 0; i < plan_count; i++) {
        const plan *p = t->device ? plan_for_device(a, &plans[i]) : &plans[i];
        if (!add_route(s, r, &j, p, plan_count == 1)) {
            return false;
        }
    }
    ARENA_PUSH(a, r->jobs, r->job_count, j);
    return true;
}

static bool rule_covers(const kernel *k, const shape_rule *outer, const shape_rule *inner) {
    for (int i = 0; i < k->size_count; i++) {
        if (outer->low.sizes[i] > inner->low.sizes[i] ||
            outer->high.sizes[i] < inner->high.sizes[i]) {
            return false;
        }
    }
    return true;
}

/* The first match wins, so a rule within an earlier one would never run. */
static bool is_reachable(const spec *wanted, int which) {
    const kernel *k = wanted->kernel;
    shape_rule general = shape_rule_general();
    for (int i = 0; i < which; i++) {
        if (rule_covers(k, &wanted->rules[i], &wanted->rules[which])) {
            return false;
        }
    }
    return !rule_covers(k, &wanted->rules[which], &general);
}

static const expr *note_f64(arena *a, const expr *e, void *found) {
    (void)a;
    *(bool *)found |= e->type == TYPE_F64;
    return e;
}

static bool check_device(session *s, const kernel *k, const target *t) {
    if (!t->device || t->device->has_f64) {
        return true;
    }
    bool needs_f64 = k->numerics.accumulate == ACCUMULATE_F64;
    kernel_rewrite(s->arena, k, note_f64, &needs_f64);
    return !needs_f64 ||
           diag_fail_at(s->diag, k->at, "%s computes in f64, which the OpenCL device lacks (%s)",
                        k->name, t->name);
}

bool roster_add(session *s, roster *r, const spec *wanted, const target *const *targets,
                const int *threads, int target_count) {
    const kernel *k = wanted->kernel;
    if (!check_device(s, k, targets[0])) {
        return false;
    }
    for (int t = 0; t < target_count; t++) {
        for (int i = 0; i < wanted->rule_count; i++) {
            if (is_reachable(wanted, i) &&
                !add_job(s, r, wanted, targets[t], threads[t], &wanted->rules[i])) {
                return false;
            }
        }
        if (!add_job(s, r, wanted, targets[t], threads[t], NULL)) {
            return false;
        }
    }
    const target *portable = target_portable(s->arena, targets[0]->architecture);
    if (strcmp(targets[target_count - 1]->name, portable->name) == 0) {
        return true;
    }
    if (!add_job(s, r, wanted, portable, threads[target_count - 1], NULL)) {
        return false;
    }
    r->jobs[r->job_count - 1].is_last_resort = true;
    return true;
}

static fault unit_blame(const unit *u) {
    for (int i = 0; i < u->offer_count; i++) {
        if (u->offers[i].info->built_in) {
            return FAULT_INTERNAL;
        }
    }
    return FAULT_INPUT;
}

bool job_choose(session *s, job *j, const route *way) {
    j->chosen = way;
    j->picks = ARENA_NEW(s->arena, trial *, way->plan->group_count);
    j->from_lock = false;
    j->is_verified = false;
    j->is_timed = true;
    for (int g = 0; g < way->plan->group_count; g++) {
        j->picks[g] = unit_choice(s, way->units[g]);
        if (!j->picks[g]) {
            return diag_fail(s->diag, unit_blame(way->units[g]),
                             "no template gives a right kernel for %s", way->units[g]->work.name);
        }
        j->is_timed = j->is_timed && isfinite(j->picks[g]->seconds);
    }
    return true;
}

const route *job_likeliest_route(const job *j) {
    const route *best = &j->routes[0];
    for (int i = 1; i < j->route_count; i++) {
        if (j->routes[i].plain_share < best->plain_share / 2) {
            best = &j->routes[i];
        }
    }
    return best;
}

const char *job_picks_text(arena *a, const job *j) {
    text out = text_new(a);
    for (int g = 0; g < j->chosen->plan->group_count; g++) {
        text_format(&out, "%s%s", g ? "; " : "", trial_text(a, j->picks[g]));
    }
    return out.data;
}

variant job_variant(arena *a, const job *j) {
    const plan *p = j->chosen->plan;
    object *objects = ARENA_NEW(a, object, p->group_count);
    for (int g = 0; g < p->group_count; g++) {
        objects[g] = j->picks[g]->object;
    }
    const char *description =
        arena_format(a, "%s %s: %s", j->work.target->name,
                     shape_rule_text(a, j->whole, &j->work.rule), job_picks_text(a, j));
    return (variant){j->work.target,  j->work.rule,   p, objects, description,
                     j->offload.from, j->work.threads};
}

fault job_blame(const job *j) {
    for (int g = 0; g < j->chosen->plan->group_count; g++) {
        if (!j->picks[g]->offer->info->built_in) {
            return FAULT_INPUT;
        }
    }
    return FAULT_INTERNAL;
}

compile_job driver_job(const session *s, arena *a, const tuned_kernel *k) {
    return (compile_job){.clang = s->clang,
                         .target = target_portable(a, k->variants[0].target->architecture),
                         .source = driver_source(a, k)};
}

program driver_program(arena *a, const tuned_kernel *k, object driver, bool on_device) {
    object *objects = NULL;
    int count = 0;
    driver.entry = driver_test_entry(a, k->kernel, on_device);
    ARENA_PUSH(a, objects, count, driver);
    for (int v = 0; v < k->variant_count; v++) {
        for (int g = 0; g < k->variants[v].plan->group_count; g++) {
            const object *code = &k->variants[v].objects[g];
            bool is_new = true;
            for (int i = 0; i < count; i++) {
                is_new = is_new && strcmp(objects[i].entry, code->entry) != 0;
            }
            if (is_new) {
                ARENA_PUSH(a, objects, count, *code);
            }
        }
    }
    return (program){count, objects, true};
}

program job_program(session *s, const job *j, double deadline) {
    program none = {0};
    int count = j->chosen->plan->group_count;
    bool built = trials_build(s, j->picks, count, deadline);
    for (int g = 0; g < count; g++) {
        built = built && j->picks[g]->object.code.data;
    }
    if (!built) {
        return none;
    }
    variant only = job_variant(s->arena, j);
    only.rule = shape_rule_general();
    tuned_kernel k = {j->work.kernel, 1, &only};
    compile_job driver = driver_job(s, s->arena, &k);
    object compiled;
    verdict result;
    if (!session_compile(s, &driver, 1, deadline, &compiled, &result) ||
        result.outcome != OUTCOME_OK) {
        return none;
    }
    return driver_program(s->arena, &k, compiled, j->work.target->device != NULL);
}

bool leaves_sizes_free(const workload *work) {
    for (int i = 0; i < work->kernel->size_count; i++) {
        if (work->rule.low.sizes[i] != work->rule.high.sizes[i]) {
            return true;
        }
    }
    return false;
}
