#include "tests/formulas/trial.h"

#include "gen/compile/device.h"
#include "gen/compile/loader.h"
#include "gen/kernel/packing.h"
#include "gen/plan/device.h"
#include "tests/formulas/runner.h"
#include "tuner/verify/shapes.h"
#include "tuner/verify/verify.h"

#include <stdio.h>
#include <string.h>

enum { POINT_DRAWS = 200, EDGE_SHAPES = 5, MAX_THREADS = 5 };

/* Shapes that need more operations are passed over, unless the trial is thorough. */
enum { MAX_COMPILED_WORK = 400000000, MAX_INTERPRETED_WORK = 200000 };

typedef struct {
    const trial_options *options;
    trial_record *record;
    arena *arena;
    rng *random;
    diag diag;
    const kernel *kernel; /* specialised for `rule` */
    shape_rule rule;
    shape typical;
    const target *target;
    int tile_count; /* the numbers among the parameters so far */
    int64_t *tiles;
    int checks; /* that have passed */
} trial;

__attribute__((format(printf, 2, 3))) static void note(trial *t, const char *format, ...) {
    size_t used = strlen(t->record->log);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(t->record->log + used, sizeof(t->record->log) - used, format, arguments);
    va_end(arguments);
}

static int draw(trial *t, int count) {
    return (int)rng_below(t->random, count);
}

static bool choose_target(trial *t) {
    static const char *const names[] = {"native", "native",    "native",   "x86-64",
                                        "x86-64", "x86-64-v2", "x86-64-v3"};
    const char *name = names[draw(t, COUNT_OF(names))];
    diag ignored = diag_new(t->arena);
    t->target = t->options->target ? NULL : target_resolve(t->arena, name, &ignored);
    if (!t->target || !target_runs_here(t->target)) {
        name = t->options->target ? t->options->target : "native";
        t->target = target_resolve(t->arena, name, &t->diag);
    }
    return t->target && (target_runs_here(t->target) ||
                         diag_fail(&t->diag, FAULT_USAGE, "%s does not run here", name));
}

/* One of the spec's shapes, which is either folded in or only typical of a general kernel. */
static bool choose_shape(trial *t, const spec *s) {
    t->rule = s->rule_count ? s->rules[draw(t, s->rule_count)] : shape_rule_general();
    const shape *shapes = NULL;
    int count = shapes_for_timing(t->arena, s->kernel, &t->rule, &shapes, &t->diag);
    if (count == 0) {
        return false;
    }
    t->typical = shapes[draw(t, count)];
    t->rule = draw(t, 3) == 0 ? t->rule : shape_rule_general();
    bool for_device = t->options->target && device_is_named(t->options->target);
    const kernel *stored = kernel_as_packed(t->arena, s->kernel, for_device);
    t->kernel = kernel_specialise(t->arena, stored, &t->rule);
    return true;
}

/* NULL, with no fault, if none accepts. The fallback gets only a small share of the trials. */
static const template_info *choose_template(trial *t, expansion *x) {
    const template_info *list = NULL;
    const template_info *chosen = NULL;
    int count = templates_list(t->options->templates, &list);
    for (int i = 0, total = 0; i < count; i++) {
        const char *declined = NULL;
        if (t->options->template && strcmp(t->options->template, list[i].name) != 0) {
            continue;
        }
        if (!template_accepts(t->arena, x, &list[i], &declined, &t->diag)) {
            return NULL;
        }
        if (declined && t->options->template) {
            note(t, "%s declines: %s\n", list[i].name, declined);
        }
        int share = declined ? 0 : list[i].fallback ? 1 : 6;
        total += share;
        chosen = share > 0 && draw(t, total) < share ? &list[i] : chosen;
    }
    return chosen;
}

/* A guess, or a walk from one through allowed points, which reaches even a sparse space's corners.
 */
static const char *choose_parameters(trial *t, expansion *x, const space *s) {
    point p = s->guesses[draw(t, s->guess_count)];
    int steps =
        s->parameter_count == 0 ? 0 : (const int[]){0, 3, POINT_DRAWS, POINT_DRAWS}[draw(t, 4)];
    for (int step = 0; step < steps; step++) {
        point moved = p;
        for (int changes = 1 + draw(t, 3); changes > 0; changes--) {
            int i = draw(t, s->parameter_count);
            moved.at[i] = (uint8_t)draw(t, s->parameters[i].value_count);
        }
        p = space_allows(x, s, &moved) ? moved : p;
    }
    if (t->options->parameters) {
        p = point_nearest(s, arena_format(t->arena, "%s %s", point_text(t->arena, s, &p),
                                          t->options->parameters));
    }
    for (int i = 0; i < s->parameter_count; i++) {
        int64_t tile = 0;
        if (parse_integer(s->parameters[i].values[p.at[i]], &tile) && tile > 1) {
            ARENA_PUSH(t->arena, t->tiles, t->tile_count, tile);
        }
    }
    return space_allows(x, s, &p) ? point_text(t->arena, s, &p) : NULL;
}

static bool load_source(trial *t, const char *source, group_runner *runner) {
    snprintf(t->record->source, sizeof(t->record->source), "%s", source);
    compile_job job = {t->options->clang, t->target, source, "trial", STAGE_OBJECT};
    object code;
    image *loaded =
        compile(t->arena, &job, &code, &t->diag) ? image_load(&code, 1, NULL, &t->diag) : NULL;
    if (!loaded) {
        return false;
    }
    if (code.opencl) {
        snprintf(t->record->source, sizeof(t->record->source), "%s", code.opencl);
    }
    runner->entry = (copt_entry)image_find(loaded, code.entry, &t->diag);
    if (code.scratch) {
        runner->scratch_size = (copt_scratch_size)image_find(loaded, code.scratch, &t->diag);
    }
    return t->diag.fault == FAULT_NONE;
}

static bool check_shape(trial *t, const kernel *k, const shape *s, subject run, void *context) {
    double limit = t->options->plans_only ? MAX_INTERPRETED_WORK : MAX_COMPILED_WORK;
    if (kernel_estimate(k, s).operations > limit && !t->options->thorough) {
        return true;
    }
    note(t, "  at %s\n", shape_text(t->arena, k, s));
    diag unfit = diag_new(t->arena);
    verifier *v = verifier_create(k, s, &unfit);
    if (!v) {
        note(t, "  not checked: %s", unfit.error.data);
        return true;
    }
    const char *wrong = verifier_check(
        v, t->arena, t->options->thorough ? CHECK_THOROUGH : CHECK_QUICK, run, context);
    verifier_destroy(v);
    const verdict *failure = run == run_group ? &((const group_runner *)context)->failure : NULL;
    if (wrong && failure && failure->outcome == OUTCOME_UNFIT) {
        note(t, "  not checked: %s\n", failure->detail);
        return false;
    }
    wrong = wrong && failure && failure->detail ? failure->detail : wrong;
    t->checks += !wrong;
    return !wrong || diag_fail(&t->diag, FAULT_INTERNAL, "%s", wrong);
}

static bool check(trial *t, const kernel *k, subject run, void *context) {
    const shape *edges = NULL;
    int count = shapes_for_checking(t->arena, t->kernel, &t->rule, t->tiles, t->tile_count, &edges);
    bool right = check_shape(t, k, &t->typical, run, context);
    for (int i = 0; right && i < count; i++) {
        bool repeats = memcmp(&edges[i], &t->typical, sizeof(int64_t) * k->size_count) == 0;
        if (!repeats && (t->options->thorough || draw(t, count) < EDGE_SHAPES)) {
            right = check_shape(t, k, &edges[i], run, context);
        }
    }
    return right;
}

/* NULL if the group failed, which sets the diag, or was not tried. */
static group_runner *try_group(trial *t, const kernel *k) {
    static const int64_t l1_choices[] = {32 << 10, 48 << 10, 4 << 10};
    group_runner *runner = ARENA_NEW(t->arena, group_runner, 1);
    *runner = (group_runner){.device = t->target->device, .kernel = k, .arena = t->arena};
    runner->threads = 1 + draw(t, MAX_THREADS);
    runner->backwards = runner->threads > 2 || draw(t, 2);
    int64_t l1 = l1_choices[draw(t, COUNT_OF(l1_choices))];
    machine host = {"trial", MAX_THREADS, 1 + draw(t, MAX_THREADS), l1, 16 * l1, 512 * l1, 64};

    expansion *x = expansion_create(t->options->templates, k, &t->typical, t->target, &t->diag);
    const template_info *chosen = x ? choose_template(t, x) : NULL;
    const space *s = chosen ? template_space(t->arena, x, chosen, &host, &t->diag) : NULL;
    const char *parameters = s ? choose_parameters(t, x, s) : NULL;
    if (!parameters) {
        return NULL;
    }
    text formulas = text_new(t->arena);
    kernel_print(k, &formulas);
    note(t, "%s%s %s, on %d threads%s\n", formulas.data, chosen->name, parameters, runner->threads,
         runner->backwards ? " (tasks in turn, from the last)" : "");
    const char *source = template_emit(t->arena, x, chosen, parameters, &t->diag);
    if (!source || !load_source(t, source, runner) || !check(t, k, run_group, runner)) {
        return NULL;
    }
    size_t used = strlen(t->record->used);
    snprintf(t->record->used + used, sizeof(t->record->used) - used, " %s ", chosen->name);
    return runner;
}

static bool has_accepted_group(trial *t, const plan *p) {
    bool found = false;
    for (int g = 0; g < p->group_count && !found; g++) {
        expansion *x = expansion_create(t->options->templates, p->groups[g].kernel, &t->typical,
                                        t->target, &t->diag);
        if (x) {
            found = choose_template(t, x) != NULL;
            expansion_release(x);
        }
    }
    return found;
}

/* With one template under test, a plan that gives it something to do, if there is one. */
static const plan *choose_plan(trial *t) {
    const plan *plans = NULL;
    int count = plan_kernel(t->arena, t->kernel, &t->typical, &plans);
    int first = draw(t, count);
    for (int i = 0;; i++) {
        const plan *p = &plans[(first + i) % count];
        p = t->target->device ? plan_for_device(t->arena, p) : p;
        if (!t->options->template || i == count - 1 || has_accepted_group(t, p)) {
            return p;
        }
    }
}

static void try_plan(trial *t) {
    const plan *p = choose_plan(t);
    note(t, "target %s, shapes %s, plan %s\n", t->target->name,
         shape_rule_text(t->arena, t->kernel, &t->rule), p->name);
    plan_runner whole = {p, run_group, ARENA_NEW(t->arena, void *, p->group_count)};
    bool complete = true;
    for (int g = 0; g < p->group_count && t->diag.fault == FAULT_NONE; g++) {
        note(t, "-- group %d of %d\n", g + 1, p->group_count);
        whole.runners[g] = try_group(t, p->groups[g].kernel);
        complete &= whole.runners[g] != NULL;
    }
    if (complete) {
        note(t, "-- the whole plan\n");
        check(t, t->kernel, run_plan, &whole);
    }
}

static void interpret_plans(trial *t) {
    const plan *plans = NULL;
    int count = plan_kernel(t->arena, t->kernel, &t->typical, &plans);
    for (const plan *p = plans; p < plans + count && t->diag.fault == FAULT_NONE; p++) {
        text formulas = text_new(t->arena);
        plan_print(p, &formulas);
        note(t, "%s", formulas.data);
        plan_runner whole = {p, interpret_group, ARENA_NEW(t->arena, void *, p->group_count)};
        for (int g = 0; g < p->group_count; g++) {
            whole.runners[g] = (void *)p->groups[g].kernel;
        }
        check(t, t->kernel, run_plan, &whole);
    }
}

void run_trial(const trial_options *options, const char *path, bytes content, rng *random,
               trial_record *record) {
    arena *a = arena_create();
    trial t = {options, record, a, random, .diag = diag_new(a)};
    const spec *s =
        spec_parse(a, path, content, options->settings, options->setting_count, &t.diag);
    bool accepted = s && choose_shape(&t, s);
    if (accepted && options->plans_only) {
        interpret_plans(&t);
    } else if (accepted && choose_target(&t)) {
        try_plan(&t);
    }
    note(&t, "%s", t.diag.error.data);
    if (t.diag.fault == FAULT_NONE) {
        record->outcome = t.checks > 0 ? TRIAL_PASSED : TRIAL_IDLE;
    } else if (!accepted && t.diag.fault == FAULT_INPUT) {
        record->outcome = TRIAL_REFUSED;
    }
    arena_destroy(a);
}
