#include "tuner/search/search.h"

#include "base/clock.h"
#include "tuner/cluster/peers.h"
#include "tuner/search/batch.h"
#include "tuner/search/roofline.h"

#include <math.h>
#include <string.h>

enum { NEAREST_SEEDS = 3, MAX_SEEDS = 5 };

/* On a busy machine the peak reads low, and the first guess would seem to reach it. */
enum { FEWEST_TRIALS = 6 };

static const double MARKED_GAIN = 0.99;
static const double AT_ROOFLINE = 0.985;
static const double CLEARLY_LARGER_BUDGET = 1.5;

/* A call this short cannot pay for waking a second thread. */
static const double UNSHARED_SECONDS = 1e-6;

static digest templates_hash(const unit *u) {
    digest all = {{0}};
    for (int i = 0; i < u->offer_count; i++) {
        all =
            session_key("%s %s %s", all.hex, u->offers[i].info->name, u->offers[i].info->text.hex);
    }
    return all;
}

static void enqueue(session *s, search *h, offer *o, const point *p) {
    const char *parameters = point_text(s->arena, o->space, p);
    ARENA_PUSH(s->arena, h->queue, h->queue_count, unit_trial(s, h->unit, o, parameters));
}

/* Every template's first guess, then every template's second. */
static void enqueue_guesses(session *s, search *h) {
    for (int rank = 0, before = -1; before < h->queue_count; rank++) {
        before = h->queue_count;
        for (int i = 0; i < h->unit->offer_count; i++) {
            offer *o = &h->unit->offers[i];
            if (!o->in_reserve && rank < o->space->guess_count) {
                enqueue(s, h, o, &o->space->guesses[rank]);
            }
        }
    }
}

void search_seed(session *s, search *h, const char *template_name, const char *parameters) {
    offer *o = unit_offer(h->unit, template_name);
    if (!o || o->in_reserve || h->seeds_taken == MAX_SEEDS) {
        return;
    }
    point p = point_nearest(o->space, parameters);
    if (!space_allows(h->unit->expansion, o->space, &p)) {
        return;
    }
    trial *known = unit_find(h->unit, o, point_text(s->arena, o->space, &p));
    if (known) {
        known->is_seed = true; /* a guess that has won elsewhere must not be passed over */
        return;
    }
    h->seeds_taken++;
    enqueue(s, h, o, &p);
    /* A measured winner is likelier than any guess but the first, so it goes ahead of them. */
    trial *seed = h->queue[h->queue_count - 1];
    seed->is_seed = true;
    int place = h->queue_count - 1;
    for (; place > h->queued && place > 1; place--) {
        h->queue[place] = h->queue[place - 1];
    }
    h->queue[place] = seed;
}

/* Asked before each batch, since like units of this very command finish meanwhile. */
static void seed_from_family(session *s, search *h) {
    arena *scratch = arena_create();
    const stored_search *nearest = NULL;
    int count =
        store_nearest(s->store, scratch, h->family.key, h->family.extents, NEAREST_SEEDS, &nearest);
    for (int i = count - 1; i >= 0; i--) {
        search_seed(s, h, nearest[i].template_name, nearest[i].parameters);
    }
    arena_destroy(scratch);
}

static int restore_trials(session *s, unit *u) {
    const stored_trial *rows = NULL;
    int count = store_trials(s->store, s->arena, u->key, &rows);
    for (int i = 0; i < count; i++) {
        trial *t = unit_stored_trial(s, u, &rows[i]);
        if (!t) {
            continue;
        }
        if (rows[i].verdict.outcome == OUTCOME_OK) {
            t->seconds = rows[i].seconds;
            t->offer->passes++;
        } else {
            trial_fail(s, t, rows[i].verdict);
        }
    }
    return count;
}

static bool is_conclusive(const session *s, const unit *u, const stored_search *stored) {
    return strcmp(stored->templates, templates_hash(u).hex) == 0 &&
           s->kernel_budget < stored->budget * CLEARLY_LARGER_BUDGET;
}

bool search_has_finished(session *s, const unit *u) {
    stored_search stored;
    return store_search(s->store, s->arena, u->key, &stored) && is_conclusive(s, u, &stored);
}

static void restore(session *s, search *h) {
    unit *u = h->unit;
    h->stored_before = restore_trials(s, u);
    stored_search stored;
    bool found = store_search(s->store, s->arena, u->key, &stored);
    const offer *o = found ? unit_offer(u, stored.template_name) : NULL;
    trial *winner = o ? unit_find(u, o, stored.parameters) : NULL;
    if (winner && isfinite(winner->seconds) && stored.seconds.count == u->work.shape_count) {
        u->best = winner;
        memcpy(u->pace, stored.seconds.values, (size_t)stored.seconds.count * sizeof(double));
    }
    if (found && is_conclusive(s, u, &stored)) {
        h->finished_with = stored.budget;
    } else if (!u->best) {
        /* Times mean little without the best that they were measured against. */
        for (int i = 0; i < u->trial_count; i++) {
            u->trials[i]->seconds = INFINITY;
        }
    }
}

search *search_open(session *s, unit *u) {
    search *h = ARENA_NEW(s->arena, search, 1);
    h->unit = u;
    h->family = family_of(s, &u->work);
    h->milestone = INFINITY;
    restore(s, h);
    h->random.state = (uint64_t)u->trial_count;
    for (const char *digit = u->key.hex; *digit; digit++) {
        h->random.state = hash_mix(h->random.state, (uint64_t)*digit);
    }
    if (s->peers) {
        h->random.state = hash_mix(h->random.state, (uint64_t)peers_rank(s->peers));
    }
    enqueue_guesses(s, h);
    return h;
}

void search_save(session *s, const search *h) {
    const unit *u = h->unit;
    digest templates = templates_hash(u);
    stored_search row = {.family = h->family.key,
                         .extents = h->family.extents,
                         .templates = templates.hex,
                         .template_name = u->best ? u->best->offer->info->name : "",
                         .parameters = u->best ? u->best->parameters : "",
                         .seconds = {u->work.shape_count, u->pace},
                         .budget = h->finished_with};
    store_put_search(s->store, u->key, &row);
    store_put_label(s->store, u->key, u->work.name, u->work.threads,
                    session_hardware(s, u->work.target));
}

bool search_is_guessing(const search *h) {
    return h->queued < h->queue_count;
}

static roofline mean_roofline(session *s, const unit *u, bool confirm) {
    roofline mean = {1, false};
    for (int i = 0; i < u->work.shape_count; i++) {
        roofline_query q = {u->work.kernel, &u->work.shapes[i], u->work.target, u->work.threads, 0};
        if (u->best && u->pace[i] < UNSHARED_SECONDS) {
            q.threads = 1;
        }
        roofline one = confirm && i == 0 ? roofline_confirmed(s, &q) : roofline_of(s, &q);
        mean.seconds *= pow(one.seconds, 1.0 / u->work.shape_count);
        mean.memory_bound = mean.memory_bound || one.memory_bound;
    }
    return mean;
}

double search_floor(session *s, const search *h) {
    return mean_roofline(s, h->unit, false).seconds;
}

/* How many proposals may bring no gain: 40 with the default budget. */
static double patience(const session *s) {
    return fmax(16, 40 * pow(s->kernel_budget / 30, 0.75));
}

const char *search_find_ending(session *s, search *h) {
    const unit *u = h->unit;
    if (!u->best || h->tried < FEWEST_TRIALS) {
        return NULL;
    }
    double seconds = unit_seconds(u);
    roofline roof = mean_roofline(s, u, false);
    if (!roof.memory_bound && roof.seconds >= AT_ROOFLINE * seconds && !h->peak_confirmed) {
        h->peak_confirmed = true;
        roof = mean_roofline(s, u, true);
    }
    /* A kernel well above the roof does less work than was counted, so the roof says nothing. And
     * bandwidth varies with the mix of reads and writes, so that roof only halves the patience. */
    bool at_roof = roof.seconds >= AT_ROOFLINE * seconds && roof.seconds < 1.05 * seconds;
    if (at_roof && (!roof.memory_bound || h->since_gain >= patience(s) / 2)) {
        return "at the roofline";
    }
    return h->since_gain >= patience(s) ? "no more gains" : NULL;
}

void search_note_progress(search *h, int tried, int proposed, const trial *best) {
    h->tried += tried;
    h->since_gain += proposed;
    if (best && best->seconds < h->milestone * MARKED_GAIN) {
        h->milestone = best->seconds;
        h->since_gain = 0;
    }
}

bool search_step(session *s, search *h, double deadline) {
    unit *u = h->unit;
    double start = clock_seconds();
    seed_from_family(s, h);
    trial *restored = u->best;
    if (restored && !trials_build(s, &restored, 1, deadline)) {
        return false;
    }
    if (u->best && !u->best->object.code.data) {
        return true; /* the deadline came first */
    }
    batch b;
    if (!batch_run(s, h, deadline, &b)) {
        return false;
    }
    search_note_progress(h, b.count, b.proposed, u->best);
    if (s->peers && u->best && u->best != restored) {
        /* Every other rank times its candidates beside this one. */
        store_put_object(s->store, u->best->key, &u->best->object);
    }
    search_save(s, h);
    h->spent += clock_seconds() - start;
    h->ending = b.count == 0 ? "nothing left to try" : search_find_ending(s, h);
    return true;
}
