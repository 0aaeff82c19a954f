#include "tuner/schedule/budget.h"

#include "base/clock.h"
#include "tuner/cluster/peers.h"
#include "tuner/schedule/routes.h"
#include "tuner/search/finals.h"
#include "tuner/search/news.h"
#include "tuner/search/search.h"

#include <math.h>
#include <string.h>

/* A unit that could save less than this share of its job's time is left alone. */
static const double NEGLIGIBLE = 0.004;

/* The time that a rarely called kernel gets, beside another with as much to gain. */
static const double RARE_SHARE = 0.2;

/* At most this share of the budget is held back for finals. */
static const double FINALS_SHARE = 0.2;

/* What makes a plan unlikely, and its claim: that of a large unit after two or three seconds. */
static const double HEAVIER = 1.15;
static const double FAR_FROM_ROOFLINE = 4;
static const double UNLIKELY_URGENCY = 0.2;

typedef struct {
    session *session;
    const open_job *jobs;
    int job_count;
    search **searches;
    int search_count;
    double start, deadline;
} agenda;

/* The next batch to run. */
typedef struct {
    search *search;
    double urgency;
    double limit; /* seconds after which the batch has shown that its plan is hopeless */
} claim;

static int place_of(agenda *g, unit *u) {
    for (int i = 0; i < g->search_count; i++) {
        if (g->searches[i]->unit == u) {
            return i;
        }
    }
    search *h = search_open(g->session, u);
    ARENA_PUSH(g->session->arena, g->searches, g->search_count, h);
    return g->search_count - 1;
}

static search *search_of(agenda *g, unit *u) {
    int place = place_of(g, u);
    return g->searches[place];
}

static void open_searches(agenda *g, const open_job *open) {
    for (int i = 0; i < open->job->route_count; i++) {
        const route *way = &open->job->routes[i];
        for (int k = 0; k < way->plan->group_count && route_competes(open->job, way); k++) {
            search *h = search_of(g, way->units[k]);
            for (int n = 0; open->hint && n < open->hint->group_count; n++) {
                const lock_group *hint = &open->hint->groups[n];
                search_seed(g->session, h, hint->template_name, hint->parameters);
            }
        }
    }
}

static bool is_over(const search *h) {
    return h->ending || h->finished_with > 0;
}

/* The least that a route could come to: tuning seldom halves what has been timed. */
static double route_floor(agenda *g, const route *way) {
    double sum = 0;
    for (int k = 0; k < way->plan->group_count; k++) {
        unit *u = way->units[k];
        sum += u->best ? unit_seconds(u) / 2 : search_floor(g->session, search_of(g, u));
    }
    return sum;
}

static double route_roofline(agenda *g, const route *way) {
    double sum = 0;
    for (int k = 0; k < way->plan->group_count; k++) {
        sum += search_floor(g->session, search_of(g, way->units[k]));
    }
    return sum;
}

/* Every job gets a first time before any gets a second plan, and that before any is tuned. But a
 * plan that must move more than a decent leader waits until the leader has had some tuning. */
static double first_urgency(agenda *g, const route *way, int rank, const route *leader) {
    if (!leader) {
        return 1e9 / (rank + 1);
    }
    double least = route_roofline(g, way);
    bool is_unlikely = least > HEAVIER * route_roofline(g, leader) &&
                       route_seconds(leader) < FAR_FROM_ROOFLINE * least;
    return is_unlikely ? UNLIKELY_URGENCY : 1e6 / (rank + 1);
}

/* From 1 down to 0, as a route falls behind the job's fastest. */
static double promise(double lag, bool guessing) {
    if (lag < 1.1) {
        return 1;
    }
    return lag < (guessing ? 2 : 1.35) ? 0.3 : 0;
}

static void claim_for_route(agenda *g, const route *way, int rank, const route *leader,
                            claim *claims) {
    double fastest = leader ? route_seconds(leader) : INFINITY;
    double seconds = route_seconds(way);
    for (int k = 0; k < way->plan->group_count; k++) {
        search *h = search_of(g, way->units[k]);
        if (is_over(h) || (seconds > fastest && route_floor(g, way) > fastest)) {
            continue;
        }
        claim mine = {h, 0, INFINITY};
        if (!h->unit->best) {
            mine.urgency = first_urgency(g, way, rank, leader);
            mine.limit = 10 + (200 * fastest);
        } else if (isfinite(seconds)) {
            double own = unit_seconds(h->unit);
            double gap = fmax(1 - (search_floor(g->session, h) / own), 0.05);
            double stake = promise(seconds / fastest, search_is_guessing(h)) * gap * own / seconds;
            /* The root keeps a unit that can never near its roofline from starving the others. */
            mine.urgency = stake < NEGLIGIBLE ? 0 : sqrt(stake) / (h->spent + 0.2);
            mine.urgency *= h->unit->work.is_rare ? RARE_SHARE : 1;
        }
        claim *top = &claims[place_of(g, h->unit)];
        if (mine.urgency > top->urgency) {
            *top = mine;
        }
    }
}

/* One for each search; its urgency is 0 if it should not go on. */
static void list_claims(agenda *g, claim *claims) {
    memset(claims, 0, (size_t)g->search_count * sizeof *claims);
    for (int n = 0; n < g->job_count; n++) {
        const job *j = g->jobs[n].job;
        const route *leader = job_fastest_route(j, NULL);
        for (int i = 0; i < j->route_count; i++) {
            const route *way = &j->routes[i];
            if (route_competes(j, way)) {
                claim_for_route(g, way, way == job_likeliest_route(j) ? 0 : i + 1, leader, claims);
            }
        }
    }
}

static double reserve(const agenda *g) {
    double seconds = 0;
    for (int i = 0; i < g->search_count; i++) {
        const search *h = g->searches[i];
        seconds += h->finished_with > 0 ? 0 : finals_seconds(g->session, h->unit);
    }
    return fmin(seconds, FINALS_SHARE * (g->deadline - g->start));
}

static bool conclude(agenda *g, search *h) {
    session *s = g->session;
    unit *u = h->unit;
    if (h->tried > 0 && clock_seconds() < g->deadline && !finals_run(s, u, g->deadline)) {
        return false;
    }
    if (session_cancelled(s)) {
        return true;
    }
    h->finished_with = s->kernel_budget;
    search_save(s, h);
    if (u->best && h->tried > 0) {
        const char *rest = clock_seconds() + reserve(g) < g->deadline - 1 ? "too little at stake"
                                                                          : "out of budget";
        session_tell(s, MESSAGE_NOTE, "%s: %s after %d trials in %.1f s (%s)", u->work.name,
                     seconds_text(s->arena, unit_seconds(u)), h->tried, h->spent,
                     h->ending ? h->ending : rest);
    }
    return true;
}

static bool run_claim(agenda *g, const claim *c, double deadline) {
    session *s = g->session;
    search *h = c->search;
    const unit *u = h->unit;
    double now = clock_seconds();
    session_tell(s, MESSAGE_STATUS, "[%.0f/%.0f s] %s: %d trials, best %s", now - g->start,
                 g->deadline - g->start, u->work.name, h->tried,
                 u->best ? seconds_text(s->arena, unit_seconds(u)) : "not yet timed");
    if (!search_step(s, h, fmin(deadline, now + c->limit))) {
        return false;
    }
    if (!u->best && clock_seconds() >= now + c->limit) {
        h->ending = "far slower than another plan";
    }
    return true;
}

static bool spend_alone(agenda *g, claim *claims) {
    session *s = g->session;
    for (double stop;
         !session_cancelled(s) && clock_seconds() < (stop = g->deadline - reserve(g));) {
        list_claims(g, claims);
        claim next = {0};
        for (int i = 0; i < g->search_count; i++) {
            next = claims[i].urgency > next.urgency ? claims[i] : next;
        }
        if (!next.search) {
            break;
        }
        if (!run_claim(g, &next, stop) || (next.search->ending && !conclude(g, next.search))) {
            return false;
        }
    }
    for (int i = 0; i < g->search_count && !session_cancelled(s); i++) {
        if (g->searches[i]->finished_with == 0 && !conclude(g, g->searches[i])) {
            return false;
        }
    }
    return true;
}

/* The place of the search that the hub hands to this rank, or -1 once the whole team is done. With
 * no claims, it only waits for that. */
static int await_task(const agenda *g, const claim *claims, wish_list wishes) {
    arena *scratch = arena_create();
    wishes.count = claims && !session_cancelled(g->session) ? g->search_count : 0;
    digest *tasks = ARENA_NEW(scratch, digest, wishes.count);
    double *urgencies = ARENA_NEW(scratch, double, wishes.count);
    for (int i = 0; i < wishes.count; i++) {
        tasks[i] = g->searches[i]->unit->key;
        urgencies[i] = claims[i].urgency;
    }
    wishes.tasks = tasks;
    wishes.urgencies = urgencies;
    int place = peers_next_task(g->session->peers, wishes);
    arena_destroy(scratch);
    return place;
}

static bool search_with_team(agenda *g, claim *claims) {
    for (bool has_news = false;;) {
        double stop = g->deadline - reserve(g);
        list_claims(g, claims);
        int place = await_task(g, clock_seconds() < stop ? claims : NULL,
                               (wish_list){.has_news = has_news});
        if (place < 0) {
            return true;
        }
        search *h = g->searches[place];
        bool had_best = h->unit->best != NULL;
        search_catch_up(g->session, h);
        int tried = h->tried;
        /* A first time changes what is urgent, so the rank then asks again. */
        if (claims[place].urgency > 0 && !is_over(h) && had_best == (h->unit->best != NULL) &&
            !run_claim(g, &claims[place], stop)) {
            return false;
        }
        has_news = h->tried > tried;
    }
}

/* Finals wait until no rank can find a faster candidate. */
static bool conclude_with_team(agenda *g, claim *claims) {
    session *s = g->session;
    for (int i = 0; i < g->search_count; i++) {
        claims[i].urgency = g->searches[i]->finished_with == 0;
    }
    double spent = clock_seconds() - g->start;
    for (int place; (place = await_task(g, claims, (wish_list){.once = true})) >= 0;) {
        search *h = g->searches[place];
        peers_take_turn(s->peers, TURN_COMPILING);
        search_catch_up(s, h);
        h->spent = spent;
        if (!search_build_finalists(s, h, g->deadline)) {
            return false;
        }
        peers_take_turn(s->peers, TURN_TIMING);
        if (!conclude(g, h)) {
            return false;
        }
    }
    for (int i = 0; i < g->search_count && peers_leads(s->peers); i++) {
        search_catch_up(s, g->searches[i]);
    }
    return true;
}

bool budget_spend(session *s, const open_job *jobs, int count, double deadline) {
    agenda g = {s, jobs, count, .start = clock_seconds(), .deadline = deadline};
    for (int i = 0; i < count; i++) {
        open_searches(&g, &jobs[i]);
    }
    if (!g.searches) {
        return true;
    }
    claim *claims = ARENA_NEW(s->arena, claim, g.search_count);
    return s->peers ? search_with_team(&g, claims) && conclude_with_team(&g, claims)
                    : spend_alone(&g, claims);
}
