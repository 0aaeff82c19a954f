/* How the search of each group went: its trials, and which parameters mattered. */
#include "tuner/report/importance.h"
#include "tuner/report/study.h"

#include <math.h>

/* With fewer trials a fit would only repeat the noise, as its smallest effects do. */
enum { FEWEST_TRIALS_TO_FIT = 8, MOST_PARAMETERS_SHOWN = 8 };

/* When this run's first trial was timed; 0 if any comes from an earlier run, and so has no date. */
static double start_of(const unit *u) {
    double start = INFINITY;
    for (int i = 0; i < u->trial_count; i++) {
        start = isfinite(u->trials[i]->seconds) ? fmin(start, u->trials[i]->timed_at) : start;
    }
    return start;
}

static void add_trials(const unit *u, const trial *pick, fact *search) {
    double start = start_of(u);
    int failed = 0;
    fact *trials = fact_add_list(search, "trials");
    for (int i = 0; i < u->trial_count; i++) {
        const trial *t = u->trials[i];
        failed += trial_failed(t);
        if (isfinite(t->seconds)) {
            fact *f = fact_add_record(trials, NULL);
            fact_add_text(f, "template", t->offer->info->name);
            fact_add_text(f, "parameters", t->parameters);
            fact_add_number(f, "relative_time", t->seconds / pick->seconds);
            fact_add_number(f, "after_seconds", start > 0 ? t->timed_at - start : NAN);
        }
    }
    fact_add_number(search, "timed", trials->count);
    fact_add_number(search, "failed", failed);
}

static void add_importance(arena *a, const trial *pick, fact *search) {
    const unit *u = pick->unit;
    const space *choices = pick->offer->space;
    observation *seen = NULL;
    int count = 0;
    for (int i = 0; i < u->trial_count; i++) {
        const trial *t = u->trials[i];
        if (t->offer == pick->offer && isfinite(t->seconds)) {
            ARENA_PUSH(a, seen, count,
                       (observation){point_nearest(choices, t->parameters), t->seconds});
        }
    }
    fact *list = fact_add_list(search, "parameters");
    const importance *fitted = importance_fit(a, choices, seen, count);
    for (int i = 0; i < choices->parameter_count && count >= FEWEST_TRIALS_TO_FIT; i++) {
        const parameter *p = &choices->parameters[i];
        if (fitted[i].values_tried > 1) {
            fact *f = fact_add_record(list, NULL);
            fact_add_text(f, "name", p->name);
            fact_add_text(f, "best", p->values[fitted[i].best]);
            fact_add_text(f, "worst", p->values[fitted[i].worst]);
            fact_add_number(f, "values_tried", fitted[i].values_tried);
            fact_add_number(f, "estimated_effect", fitted[i].spread - 1);
        }
    }
    fact_sort(list, "estimated_effect");
    list->count = list->count < MOST_PARAMETERS_SHOWN ? list->count : MOST_PARAMETERS_SHOWN;
}

void add_searches(const study *y, fact *variant) {
    fact *searches = fact_add_list(variant, "searches");
    for (int g = 0; g < y->summary->group_count; g++) {
        const trial *pick = y->job->picks[g];
        if (isfinite(pick->seconds)) {
            fact *search = fact_add_record(searches, NULL);
            fact_add_number(search, "group", g + 1);
            fact_add_text(search, "template", pick->offer->info->name);
            add_trials(pick->unit, pick, search);
            add_importance(y->arena, pick, search);
        }
    }
}
