#include "tuner/schedule/costly.h"

#include "base/clock.h"
#include "tuner/search/search.h"

#include <math.h>

/* The reference's seconds for an operation, on all the data of a quick check. */
static const double OPERATION_SECONDS = 3e-8;

/* A result that takes it longer than this is costly. */
static const double RESULT_SECONDS = 0.3;

/* Work with no deadline cannot be cancelled. */
static const double DISTANT_SECONDS = 1e6;

/* The least time in which the reference gives a result at each shape, if that is costly; else 0. */
static double reference_seconds(const workload *work) {
    double sum = 0;
    for (int i = 0; i < work->shape_count; i++) {
        kernel_cost cost = kernel_estimate(work->kernel, &work->shapes[i]);
        sum += OPERATION_SECONDS * fmax(cost.operations / fmax(cost.results, 1), cost.entangled);
    }
    return sum > RESULT_SECONDS ? sum : 0;
}

static bool has_finished(session *s, const job *j) {
    for (int g = 0; g < j->chosen->plan->group_count; g++) {
        if (!search_has_finished(s, j->chosen->units[g])) {
            return false;
        }
    }
    return true;
}

/* The search checks these picks again, and deals with any that fails. */
static bool check_picks(session *s, const job *j) {
    session_tell(s, MESSAGE_STATUS, "working out the reference for %s", j->work.name);
    double deadline = clock_seconds() + DISTANT_SECONDS;
    bool ok = trials_build(s, j->picks, j->chosen->plan->group_count, deadline);
    for (int g = 0; ok && g < j->chosen->plan->group_count; g++) {
        const workload *work = &j->picks[g]->unit->work;
        problem p = {work->kernel, work->shape_count, work->shapes, work->threads};
        program code = {1, &j->picks[g]->object, false};
        verdict result;
        ok = !code.objects->code.data ||
             crew_verify(s->crew, s->arena, &p, &code, CHECK_QUICK, 0, deadline, &result, s->diag);
    }
    return ok;
}

bool costly_prepare(session *s, open_job *open, int *count, double budget) {
    int kept = 0;
    double spent = 0;
    for (int i = 0; i < *count; i++) {
        const job *j = open[i].job;
        double seconds = has_finished(s, j) ? 0 : reference_seconds(&j->work);
        if (seconds > 0 && spent > 0 && spent + seconds > budget) {
            continue;
        }
        if (seconds > 0 && !check_picks(s, j)) {
            return false;
        }
        spent += seconds;
        open[kept++] = open[i];
    }
    *count = kept;
    return true;
}
