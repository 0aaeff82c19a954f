/* Tries a change: tunes the changed kernel briefly, from the variant's own choices. */
#include "base/clock.h"
#include "tuner/report/changes.h"
#include "tuner/schedule/budget.h"
#include "tuner/schedule/locking.h"
#include "tuner/schedule/routes.h"

const double LEAST_EXPLORING_SECONDS = 2;

/* Of a change's time; the rest is for timing it beside the variant. */
static const double SEARCH_SHARE = 0.8;

/* Where malloc puts a large block. */
enum { MALLOC_SKEW = 16 };

/* Timing on misaligned arrays takes a second copy of them. */
static const double MOST_SKEWED_BYTES = 128e6;

/* NULL if no candidate was verified and timed. */
static const job *tune_changed(const study *y, const change *c, double seconds) {
    session *s = y->session;
    const job *base = y->job;
    shape_rule rule = base->work.rule;
    if (c->kind == CHANGE_FIXED_SIZE) {
        rule.low = rule.high = base->work.shapes[0];
    }
    spec changed = {.kernel = c->kernel, .rule_count = 1, .rules = &rule};
    roster r = {0};
    if (!roster_add(s, &r, &changed, &base->work.target, &base->work.threads, 1)) {
        return NULL;
    }
    for (int i = 0; i < r.unit_count; i++) {
        r.units[i]->work.name =
            arena_format(y->arena, "%s (exploring: %s)", base->work.name, c->title);
    }
    job *j = &r.jobs[0];
    lock_entry hint = job_entry(s, base);
    double deadline = clock_seconds() + seconds;
    s->kernel_budget = seconds;
    bool is_tuned = budget_spend(s, &(open_job){j, &hint}, 1, deadline) &&
                    job_choose_fastest(s, j, deadline) && j->is_timed &&
                    trials_build(s, j->picks, j->chosen->plan->group_count, s->deadline);
    for (int g = 0; is_tuned && g < j->chosen->plan->group_count; g++) {
        is_tuned = j->picks[g]->object.code.data != NULL;
    }
    return is_tuned ? j : NULL;
}

static const char *try_change(const study *y, change *c, double seconds) {
    const workload *work = &y->job->work;
    timed_call calls[2] = {{y->job, work->shapes, work->threads, 0}};
    calls[1] = calls[0];
    if (c->kind == CHANGE_ALIGNMENT) {
        calls[0].skew = MALLOC_SKEW;
        if (kernel_estimate(work->kernel, work->shapes).footprint > MOST_SKEWED_BYTES) {
            return "the arrays are too large to time a second, misaligned copy";
        }
    } else if (seconds < LEAST_EXPLORING_SECONDS) {
        return "the budget ended first";
    } else if (!(calls[1].job = tune_changed(y, c, SEARCH_SHARE * seconds))) {
        return y->session->diag->fault ? diag_cause(y->session->diag)
                                       : "no candidate was timed within its share of the budget";
    }
    double times[2];
    if (!time_calls(y->session, calls, 2, times)) {
        return "the budget ended first";
    }
    c->seconds_before = times[0];
    c->seconds_after = times[1];
    return NULL;
}

void change_explore(const study *y, change *c, double seconds) {
    *y->session->diag = diag_new(y->arena);
    c->not_measured = try_change(y, c, seconds);
}
