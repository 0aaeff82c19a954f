#include "tuner/report/priorities.h"

#include "base/clock.h"
#include "tuner/report/changes.h"

#include <math.h>
#include <stdlib.h>

/* What a change of alignment takes, which needs no tuning. */
static const double TIMING_SECONDS = 0.3;

typedef struct {
    const study *study;
    change *change;
} errand;

/* Alignment is the quickest to try. */
static double urgency_of(const errand *e) {
    double weight = e->study->job->work.is_rare ? 0.2 : 1;
    return e->change->kind == CHANGE_ALIGNMENT ? INFINITY
                                               : weight * (e->change->estimated_gain - 1);
}

static int by_urgency(const void *x, const void *y) {
    return (urgency_of(x) < urgency_of(y)) - (urgency_of(x) > urgency_of(y));
}

static const char *why_not_explored(const job *j) {
    if (!j->runs_here || j->is_guest) {
        return "this machine runs another of the library's targets";
    }
    return j->is_timed ? NULL : "the variant itself was not tuned";
}

static void explore_all(const study *studies, change_list *lists, int count) {
    errand *errands = NULL;
    int left = 0;
    for (int i = 0; i < count; i++) {
        for (int n = 0; n < lists[i].count; n++) {
            change *c = &lists[i].items[n];
            c->not_measured = why_not_explored(studies[i].job);
            if (!c->not_measured) {
                ARENA_PUSH(studies->arena, errands, left, (errand){&studies[i], c});
            }
        }
    }
    if (!errands) {
        return;
    }
    qsort(errands, (size_t)left, sizeof *errands, by_urgency);
    for (const errand *e = errands; left > 0; e++, left--) {
        session *s = e->study->session;
        double rest = session_cancelled(s) ? 0 : s->deadline - clock_seconds() - TIMING_SECONDS;
        change_explore(e->study, e->change, fmin(rest, fmax(rest / left, LEAST_EXPLORING_SECONDS)));
    }
}

static void add_lines(arena *a, const edit_list *edits, fact *list) {
    const source *file = edits->source;
    int last = 0;
    for (const edit *e = edits->items; e < edits->items + edits->count; e++) {
        line_span line = line_around(file, e->from);
        if (line.number != last) {
            fact *f = fact_add_record(list, NULL);
            fact_add_number(f, "line", line.number);
            fact_add_text(f, "before",
                          arena_strndup(a, file->text + line.from, line.to - line.from));
            fact_add_text(f, "after", edits_apply(a, edits, line.from, line.to));
        }
        last = line.number;
    }
}

static void add_change(arena *a, const change *c, fact *f) {
    static const char *const KINDS[] = {
        [CHANGE_PACKED] = "packed",
        [CHANGE_FIXED_SIZE] = "fixed_size",
        [CHANGE_LAYOUT] = "layout",
        [CHANGE_ALIGNMENT] = "alignment",
        [CHANGE_NARROWER_TYPE] = "narrower_type",
    };
    bool is_measured = c->seconds_after > 0;
    fact_add_text(f, "kind", KINDS[c->kind]);
    fact_add_text(f, "title", c->title);
    fact_add_text(f, "condition", c->condition);
    fact_add_number(f, "gain",
                    is_measured ? c->seconds_before / c->seconds_after : c->estimated_gain);
    fact_add_flag(f, "gain_is_estimate", !is_measured);
    fact_add_flag(f, "slower", c->seconds_after > c->seconds_before);
    fact_add_positive(f, "seconds_before", c->seconds_before);
    fact_add_positive(f, "seconds_after", c->seconds_after);
    fact_add_text(f, "not_measured", c->not_measured);
    fact_add_text(f, "file", c->edits.source->path);
    add_lines(a, &c->edits, fact_add_list(f, "lines"));
}

void add_priorities(const study *studies, fact *const *variants, int count) {
    arena *a = studies->arena;
    change_list *lists = ARENA_NEW(a, change_list, count);
    for (int i = 0; i < count; i++) {
        if (!studies[i].job->is_last_resort && !studies[i].is_drop_in) {
            lists[i] = changes_for(&studies[i]);
        }
    }
    if (studies->request->explores) {
        explore_all(studies, lists, count);
    }
    for (int i = 0; i < count; i++) {
        fact *list = fact_add_list(variants[i], "priorities");
        for (int n = 0; n < lists[i].count; n++) {
            add_change(a, &lists[i].items[n], fact_add_record(list, NULL));
        }
        fact_sort(list, "gain");
    }
}
