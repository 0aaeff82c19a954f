#include "tuner/schedule/routes.h"

#include <math.h>

static const double MUCH_PLAIN_WORK = 0.1;
static const double CLOSE_ROUTES = 1.3;

bool route_competes(const job *j, const route *way) {
    for (int i = 0; i < j->route_count && way->plain_share > MUCH_PLAIN_WORK; i++) {
        if (j->routes[i].plain_share <= MUCH_PLAIN_WORK) {
            return false;
        }
    }
    return true;
}

double route_seconds(const route *way) {
    double sum = 0;
    for (int g = 0; g < way->plan->group_count; g++) {
        sum += unit_seconds(way->units[g]);
    }
    return sum;
}

const route *job_fastest_route(const job *j, const route *except) {
    const route *fastest = NULL;
    for (int i = 0; i < j->route_count; i++) {
        const route *way = &j->routes[i];
        if (way != except && route_competes(j, way) &&
            route_seconds(way) < (fastest ? route_seconds(fastest) : INFINITY)) {
            fastest = way;
        }
    }
    return fastest;
}

/* The job behind a driver of its own, verified. It has no objects if any step did not succeed. */
static program whole_program(session *s, const job *j, const problem *p, double deadline) {
    program code = job_program(s, j, deadline);
    verdict result;
    bool ran = code.objects &&
               crew_verify(s->crew, s->arena, p, &code, CHECK_QUICK, 0, deadline, &result, s->diag);
    return ran && result.outcome == OUTCOME_OK ? code : (program){0};
}

/* The rival's time over the leader's, or 1 if they could not be timed. */
static double time_whole(session *s, const job *leader, const job *rival, double deadline) {
    int shapes = leader->work.shape_count;
    problem p = {leader->work.kernel, shapes, leader->work.shapes, leader->work.threads};
    program codes[2] = {whole_program(s, leader, &p, deadline)};
    if (codes[0].objects) {
        codes[1] = whole_program(s, rival, &p, deadline);
    }
    timing *timings = ARENA_NEW(s->arena, timing, 2 * shapes);
    verdict result;
    if (!codes[1].objects ||
        !crew_time(s->crew, s->arena, &p, codes, 2, 0.15, NULL, deadline, timings, &result,
                   s->diag) ||
        result.outcome != OUTCOME_OK) {
        return 1;
    }
    double ratio = 1;
    for (int i = 0; i < shapes; i++) {
        ratio *= pow(timings[shapes + i].typical / timings[i].typical, 1.0 / shapes);
    }
    return ratio;
}

bool job_choose_fastest(session *s, job *j, double deadline) {
    const route *first = job_fastest_route(j, NULL);
    if (!first) {
        return job_choose(s, j, job_likeliest_route(j));
    }
    const route *second = job_fastest_route(j, first);
    job rival = *j;
    if (!job_choose(s, j, first)) {
        return false;
    }
    /* A device's groups add up, and transfers would only blur the times of whole calls. */
    if (!second || j->work.target->device ||
        route_seconds(second) > CLOSE_ROUTES * route_seconds(first)) {
        return true;
    }
    if (!job_choose(s, &rival, second)) {
        return false;
    }
    digest key = session_key("routes %s\n%s %s\n%s %s", workload_key(s, &j->work).hex,
                             first->plan->name, job_picks_text(s->arena, j), second->plan->name,
                             job_picks_text(s->arena, &rival));
    double ratio = 1;
    if (!store_number(s->store, key, &ratio) && !session_cancelled(s)) {
        ratio = time_whole(s, j, &rival, deadline);
        store_put_number(s->store, key, ratio);
    }
    if (ratio < 1) {
        *j = rival;
    }
    return !s->diag->fault;
}
