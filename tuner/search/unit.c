#include "tuner/search/unit.h"

#include "base/clock.h"
#include "tuner/verify/files.h"

#include <math.h>
#include <string.h>

/* A template is dropped from a unit once its failures outnumber its passes by this. */
enum { TOLERATED_FAILURES = 3 };

digest workload_key(const session *s, const workload *work) {
    text shapes = text_new(arena_create());
    text_add(&shapes, shape_rule_text(shapes.arena, work->kernel, &work->rule));
    for (int i = 0; i < work->shape_count; i++) {
        text_format(&shapes, ", %s", shape_text(shapes.arena, work->kernel, &work->shapes[i]));
    }
    text_add(&shapes, data_summary(shapes.arena, work->kernel));
    digest key = session_key("unit %s\n%s\n%s %d\n%s", kernel_digest(work->kernel).hex, shapes.data,
                             work->target->name, work->threads, session_hardware(s, work->target));
    arena_destroy(shapes.arena);
    return key;
}

static bool ask_template(session *s, unit *u, const template_info *info) {
    /* A fault of a built-in template need not stop the command while another can serve. */
    diag own = diag_new(s->arena);
    diag *d = info->built_in ? &own : s->diag;
    const char *declined = NULL;
    const space *offered = NULL;
    if (template_accepts(s->arena, u->expansion, info, &declined, d) && !declined) {
        machine model = s->machine;
        model.threads = u->work.threads;
        offered = template_space(s->arena, u->expansion, info, &model, d);
    }
    if (offered) {
        bool in_reserve = info->fallback && u->offer_count > 0 && !u->offers[0].info->fallback;
        ARENA_PUSH(s->arena, u->offers, u->offer_count,
                   (offer){.info = info, .space = offered, .in_reserve = in_reserve});
    } else if (declined && info->for_opencl == (u->work.target->device != NULL)) {
        ARENA_PUSH(s->arena, u->declines, u->decline_count, (decline){info, declined});
    } else if (own.fault) {
        session_tell(s, MESSAGE_WARNING,
                     "warning: BUG IN COPT, please report it: built-in template %s fails on %s: %s",
                     info->name, u->work.name, diag_cause(&own));
    }
    return !s->diag->fault;
}

unit *unit_create(session *s, const workload *work) {
    unit *u = ARENA_NEW(s->arena, unit, 1);
    u->work = *work;
    u->key = workload_key(s, work);
    u->pace = ARENA_NEW(s->arena, double, work->shape_count);
    u->expansion =
        expansion_create(s->templates, work->kernel, work->shapes, work->target, s->diag);
    if (!u->expansion) {
        return NULL;
    }
    const template_info *list = NULL;
    int count = templates_list(s->templates, &list);
    for (int fallbacks = 0; fallbacks <= 1; fallbacks++) {
        for (int i = 0; i < count; i++) {
            if (list[i].fallback == fallbacks && !ask_template(s, u, &list[i])) {
                return NULL;
            }
        }
    }
    if (u->offer_count == 0) {
        diag_fail(s->diag, FAULT_INTERNAL, "no template accepts %s", work->name);
        return NULL;
    }
    return u;
}

offer *unit_offer(const unit *u, const char *template_name) {
    for (int i = 0; i < u->offer_count; i++) {
        if (strcmp(u->offers[i].info->name, template_name) == 0) {
            return &u->offers[i];
        }
    }
    return NULL;
}

bool unit_is_plain(const unit *u) {
    return u->offers[0].info->fallback;
}

trial *unit_find(const unit *u, const offer *o, const char *parameters) {
    for (int i = 0; i < u->trial_count; i++) {
        if (u->trials[i]->offer == o && strcmp(u->trials[i]->parameters, parameters) == 0) {
            return u->trials[i];
        }
    }
    return NULL;
}

trial *unit_trial(session *s, unit *u, offer *o, const char *parameters) {
    trial *t = unit_find(u, o, parameters);
    if (!t) {
        t = ARENA_NEW(s->arena, trial, 1);
        *t = (trial){.unit = u,
                     .offer = o,
                     .parameters = arena_strdup(s->arena, parameters),
                     .seconds = INFINITY,
                     .quickest = INFINITY};
        ARENA_PUSH(s->arena, u->trials, u->trial_count, t);
    }
    return t;
}

trial *unit_stored_trial(session *s, unit *u, const stored_trial *row) {
    offer *o = unit_offer(u, row->template_name);
    return o && strcmp(o->info->text.hex, row->template_hash) == 0
               ? unit_trial(s, u, o, row->parameters)
               : NULL;
}

static trial *first_sound_guess(session *s, unit *u) {
    for (int i = 0; i < u->offer_count; i++) {
        offer *o = &u->offers[i];
        for (int g = 0; g < o->space->guess_count && !o->banned; g++) {
            trial *t = unit_trial(s, u, o, point_text(s->arena, o->space, &o->space->guesses[g]));
            if (!trial_failed(t)) {
                return t;
            }
        }
    }
    return NULL;
}

trial *unit_choice(session *s, unit *u) {
    if (u->best) {
        return u->best;
    }
    trial *fastest = NULL;
    for (int i = 0; i < u->trial_count; i++) {
        trial *t = u->trials[i];
        if (!t->offer->banned && t->seconds < (fastest ? fastest->seconds : INFINITY)) {
            fastest = t;
        }
    }
    return fastest ? fastest : first_sound_guess(s, u);
}

double unit_mean(const unit *u, const double *seconds) {
    double sum = 0;
    for (int i = 0; i < u->work.shape_count; i++) {
        sum += log(seconds[i]);
    }
    return exp(sum / u->work.shape_count);
}

double unit_seconds(const unit *u) {
    return u->best ? fmin(unit_mean(u, u->pace), u->best->quickest) : INFINITY;
}

const char *trial_text(arena *a, const trial *t) {
    return arena_format(a, "%s%s%s", t->offer->info->name, *t->parameters ? " " : "",
                        t->parameters);
}

bool trial_failed(const trial *t) {
    return t->verdict.outcome != OUTCOME_OK;
}

void trial_save(session *s, trial *t) {
    t->timed_at = t->timed_at > 0 ? t->timed_at : clock_seconds();
    const template_info *info = t->offer->info;
    stored_trial row = {info->name, info->text.hex, t->parameters, t->verdict, t->seconds};
    store_put_trial(s->store, t->unit->key, &row);
}

static void report(const session *s, const trial *t) {
    static const char *const DEEDS[] = {
        [OUTCOME_UNCOMPILABLE] = "does not compile",
        [OUTCOME_WRONG] = "gives a wrong result",
        [OUTCOME_CRASHED] = "crashes",
        [OUTCOME_HUNG] = "hangs",
        [OUTCOME_UNFIT] = "does not fit the device",
    };
    const char *whose = "";
    if (t->from_lock) {
        whose = "the lock's choice of ";
    } else if (t->offer->info->built_in) {
        whose = "BUG IN COPT, please report it: built-in ";
    }
    session_tell(s, MESSAGE_WARNING, "warning: %stemplate %s (%s) %s on %s, and is not used: %s",
                 whose, t->offer->info->name, t->parameters, DEEDS[t->verdict.outcome],
                 t->unit->work.name, t->verdict.detail);
}

/* That a guess does not fit a device is no fault of its template. */
static bool is_excused(const trial *t) {
    return t->verdict.outcome == OUTCOME_UNFIT && !t->from_lock;
}

void trial_mark_failed(arena *a, trial *t, verdict failure) {
    offer *o = t->offer;
    t->verdict.outcome = failure.outcome;
    t->verdict.detail = arena_strdup(a, failure.detail ? failure.detail : "");
    t->seconds = INFINITY;
    if (t->unit->best == t) {
        t->unit->best = NULL;
    }
    if (!is_excused(t)) {
        o->failures++;
        o->banned = o->banned || o->failures >= o->passes + TOLERATED_FAILURES;
    }
}

void trial_fail(session *s, trial *t, verdict failure) {
    offer *o = t->offer;
    trial_mark_failed(s->arena, t, failure);
    trial_save(s, t);
    if (!is_excused(t) && !(o->reported & (1U << failure.outcome))) {
        o->reported |= 1U << failure.outcome;
        report(s, t);
    }
}

bool trial_emit(session *s, arena *a, trial *t, compile_job *job) {
    diag d = diag_new(a);
    const template_info *info = t->offer->info;
    const char *code = template_emit(a, t->unit->expansion, info, t->parameters, &d);
    if (!code) {
        /* The lock's hash shows that the template is the one that once took its choice. */
        const char *cause = t->from_lock ? "it does not take these parameters" : diag_cause(&d);
        trial_fail(s, t, (verdict){OUTCOME_UNCOMPILABLE, cause});
        return false;
    }
    *job = (compile_job){
        .clang = s->clang, .target = t->unit->work.target, .source = code, .label = info->name};
    t->key = session_object_key(job);
    return true;
}

bool trials_compile(session *s, trial *const *trials, const compile_job *jobs, int count,
                    double deadline) {
    object *objects = ARENA_NEW(s->arena, object, count);
    verdict *verdicts = ARENA_NEW(s->arena, verdict, count);
    if (!session_compile(s, jobs, count, deadline, objects, verdicts)) {
        return false;
    }
    for (int i = 0; i < count; i++) {
        if (verdicts[i].outcome == OUTCOME_OK) {
            trials[i]->object = objects[i];
        } else if (verdicts[i].outcome != OUTCOME_ABANDONED) {
            trial_fail(s, trials[i], verdicts[i]);
        }
    }
    return true;
}

bool trials_build(session *s, trial *const *trials, int count, double deadline) {
    arena *scratch = arena_create();
    trial **emitted = ARENA_NEW(scratch, trial *, count);
    compile_job *jobs = ARENA_NEW(scratch, compile_job, count);
    int emitted_count = 0;
    for (int i = 0; i < count; i++) {
        trial *t = trials[i];
        bool wanted = !t->object.code.data && !trial_failed(t);
        for (int earlier = 0; earlier < i; earlier++) {
            wanted = wanted && trials[earlier] != t;
        }
        if (wanted && trial_emit(s, scratch, t, &jobs[emitted_count])) {
            emitted[emitted_count++] = t;
        }
    }
    bool ok = trials_compile(s, emitted, jobs, emitted_count, deadline);
    arena_destroy(scratch);
    return ok;
}
