#include "tuner/schedule/choose.h"

#include "base/clock.h"
#include "tuner/cluster/peers.h"
#include "tuner/lock/merge.h"
#include "tuner/schedule/baseline.h"
#include "tuner/schedule/budget.h"
#include "tuner/schedule/costly.h"
#include "tuner/schedule/locking.h"
#include "tuner/schedule/offload.h"
#include "tuner/schedule/routes.h"
#include "tuner/schedule/ship.h"
#include "tuner/schedule/turn.h"

#include <math.h>

/* What timing two plans of a job whole takes, unless its calls are long. */
static const double ROUTES_SECONDS = 0.7;

/* The same for timing a job with transfers beside the CPU, at one shape. */
static const double OFFLOAD_SECONDS = 1;

/* The share of the budget that plain loops may take from the search. */
static const double BASELINE_SHARE = 0.15;

/* The search gets this share of the budget even if the command then overruns. */
static const double LEAST_SEARCH_SHARE = 0.5;

static bool search_all(session *s, const open_job *open, int count, double budget) {
    double deadline = clock_seconds() + budget;
    double reserve = 0;
    for (int i = 0; i < count; i++) {
        reserve += open[i].job->route_count > 1 ? ROUTES_SECONDS : 0;
    }
    if (!budget_spend(s, open, count, deadline - fmin(reserve, 0.1 * budget))) {
        return false;
    }
    for (int i = 0; i < count && peers_leads(s->peers); i++) {
        if (!job_choose_fastest(s, open[i].job, deadline)) {
            return false;
        }
        if (!open[i].job->is_timed && !session_cancelled(s)) {
            session_tell(s, MESSAGE_NOTE, "%s: the budget ended before it was timed",
                         open[i].job->work.name);
        }
    }
    return true;
}

static bool lacks_offload(const job *j) {
    return j->work.target->device && j->runs_here &&
           !(j->from_lock && j->is_timed && j->offload.is_known);
}

static double offload_reserve(const roster *r) {
    double seconds = 0;
    for (const job *j = r->jobs; j < r->jobs + r->job_count; j++) {
        for (int i = 0; lacks_offload(j) && i < j->work.shape_count; i++) {
            /* Large arrays have to be made, and the CPU may be slow on them. */
            seconds +=
                OFFLOAD_SECONDS +
                (3 * verifier_estimate_seconds(j->work.kernel, &j->work.shapes[i], CHECK_QUICK));
        }
    }
    return seconds;
}

/* These come before the search, so that it can have all the time that they leave. */
static void measure_baselines(session *s, const open_job *open, int count, double deadline) {
    for (int i = 0; i < count; i++) {
        const job *j = open[i].job;
        for (int n = 0; n < j->work.shape_count && !j->work.target->device; n++) {
            baseline_of(s, j, &j->work.shapes[n], deadline);
        }
    }
}

/* Does first what must be done anyway, and cuts the budget to what shipping will leave. */
static bool prepare_search(session *s, const roster *r, open_job *open, int *count,
                           double *budget) {
    if (!s->peers) {
        turn_take(s);
    }
    peers_take_turn(s->peers, TURN_COMPILING);
    if (peers_leads(s->peers) && !ship_compile_ahead(s, r)) {
        return false;
    }
    if (!costly_prepare(s, open, count, *budget)) {
        return false;
    }
    double end = s->deadline - ship_estimate_seconds(s, r);
    if (peers_leads(s->peers)) {
        peers_take_turn(s->peers, TURN_TIMING);
        double now = clock_seconds();
        measure_baselines(s, open, *count, now + (BASELINE_SHARE * (end - now)));
    }
    *budget = fmax(end - clock_seconds(), LEAST_SEARCH_SHARE * *budget);
    return true;
}

/* A guest may have the thread count of the machine that it is meant for. */
static bool can_search(const session *s, const job *j) {
    return j->runs_here && !j->is_last_resort && !j->is_stand_in &&
           j->work.threads == s->machine.threads;
}

bool choose_all(session *s, roster *r, const lock *known, double budget) {
    open_job *open = NULL;
    int open_count = 0;
    for (job *j = r->jobs; j < r->jobs + r->job_count; j++) {
        j->entry = job_find_entry(s, j, known);
        bool adopted = j->entry && job_adopt_entry(s, j);
        bool is_settled = adopted && j->is_timed && (j->is_guest || !j->entry->is_borrowed);
        if (budget > 0 && can_search(s, j) && !is_settled) {
            ARENA_PUSH(s->arena, open, open_count, (open_job){j, j->entry});
        }
        if (!adopted && !job_choose(s, j, job_likeliest_route(j))) {
            return false;
        }
    }
    if (open_count > 0 && !prepare_search(s, r, open, &open_count, &budget)) {
        return false;
    }
    double deadline = clock_seconds() + budget;
    if (!search_all(s, open, open_count, budget - fmin(offload_reserve(r), 0.3 * budget))) {
        return false;
    }
    for (job *j = r->jobs; j < r->jobs + r->job_count && budget > 0; j++) {
        if (lacks_offload(j) && peers_leads(s->peers)) {
            offload_measure(s, r, j, deadline);
        }
    }
    return !s->diag->fault;
}

void record_choices(const session *s, const roster *r, lock *l) {
    for (const job *j = r->jobs; j < r->jobs + r->job_count; j++) {
        lock_entry entry = job_entry(s, j);
        lock_offer(s->arena, l, &entry);
    }
}
