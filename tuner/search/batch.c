#include "tuner/search/batch.h"

#include "tuner/cluster/peers.h"
#include "tuner/search/propose.h"
#include "tuner/search/race.h"
#include "tuner/search/room.h"

#include <math.h>
#include <string.h>

/* Proposals may turn out to be old sources, so filling a batch can take a few rounds. */
enum { PROPOSAL_ROUNDS = 8 };

typedef struct {
    session *session;
    search *search;
    arena *scratch;
    int capacity, count;
    trial **trials;
    compile_job *jobs;
} draft;

static bool is_settled(const trial *t) {
    return isfinite(t->seconds) || trial_failed(t);
}

static bool same_program(const trial *x, const trial *y) {
    return digest_equal(x->key, y->key) ||
           (x->object.entry && y->object.entry && strcmp(x->object.entry, y->object.entry) == 0);
}

/* If an earlier trial had the same source or object, gives `t` its result. */
static bool inherit(session *s, trial *t) {
    const unit *u = t->unit;
    for (int i = 0; i < u->trial_count; i++) {
        const trial *twin = u->trials[i];
        if (twin != t && is_settled(twin) && same_program(twin, t)) {
            t->seconds = twin->seconds;
            t->verdict = twin->verdict;
            trial_save(s, t);
            return true;
        }
    }
    return false;
}

static bool has_twin(trial *const *trials, int count, const trial *t) {
    for (int i = 0; i < count; i++) {
        if (same_program(trials[i], t)) {
            return true;
        }
    }
    return false;
}

static void admit(draft *d, trial *t) {
    if (!is_settled(t) && !t->offer->banned &&
        trial_emit(d->session, d->scratch, t, &d->jobs[d->count]) && !inherit(d->session, t) &&
        !has_twin(d->trials, d->count, t) &&
        peers_claim(d->session->peers, session_key("%s %s", t->unit->key.hex, t->key.hex))) {
        d->trials[d->count++] = t;
    }
}

static double fastest_of(const unit *u, const offer *o) {
    double fastest = INFINITY;
    for (int i = 0; i < u->trial_count; i++) {
        if (u->trials[i]->offer == o) {
            fastest = fmin(fastest, u->trials[i]->seconds);
        }
    }
    return fastest;
}

/* A template's chance of a proposal falls steeply with how far its fastest trial lags. */
static double offer_weight(const unit *u, const offer *o) {
    double lag = fastest_of(u, o) / u->best->seconds;
    return o->banned || !isfinite(lag) ? 0 : pow(lag, -10);
}

typedef struct {
    draft *draft;
    offer *offer;
} gate;

static bool is_open(void *context, const point *p) {
    const gate *g = context;
    const unit *u = g->draft->search->unit;
    return space_allows(u->expansion, g->offer->space, p) &&
           !unit_find(u, g->offer, point_text(g->draft->scratch, g->offer->space, p));
}

/* Gives the number of points that were proposed, whether or not they were new programs. */
static int admit_proposals(draft *d, offer *o, int wanted) {
    unit *u = d->search->unit;
    observation *seen = ARENA_NEW(d->scratch, observation, u->trial_count);
    int seen_count = 0;
    for (int i = 0; i < u->trial_count; i++) {
        const trial *t = u->trials[i];
        if (t->offer == o && is_settled(t)) {
            seen[seen_count++] = (observation){point_nearest(o->space, t->parameters), t->seconds};
        }
    }
    gate g = {d, o};
    landscape l = {o->space, is_open, &g, seen_count, seen, &o->learnt};
    point *points = ARENA_NEW(d->scratch, point, 2 * wanted);
    int count = propose(d->scratch, &l, &d->search->random, 2 * wanted, points);
    for (int i = 0, goal = d->count + wanted; i < count && d->count < goal; i++) {
        admit(d, unit_trial(d->session, u, o, point_text(d->scratch, o->space, &points[i])));
    }
    return count;
}

/* Shares the batch's free places among the templates by lot. One that has run dry loses its weight.
 */
static void propose_round(draft *d, double *weights) {
    unit *u = d->search->unit;
    double total = 0;
    for (int i = 0; i < u->offer_count; i++) {
        total += weights[i];
    }
    int places = d->capacity - d->count;
    double share = rng_unit(&d->search->random);
    for (int i = 0; i < u->offer_count && total > 0; i++) {
        share += places * weights[i] / total;
        int wanted = (int)fmin(share, d->capacity - d->count);
        share -= wanted;
        if (wanted > 0 && admit_proposals(d, &u->offers[i], wanted) == 0) {
            weights[i] = 0;
        }
    }
}

/* A template far behind after its best guesses is not worth its others. */
static bool is_outclassed(const unit *u, const offer *o) {
    double fastest = fastest_of(u, o);
    double allowance = 1.15 + (2 / pow(o->passes, 2)); /* one timing may have met a busy moment */
    return u->best && isfinite(fastest) && fastest > allowance * u->best->seconds;
}

static void fill(draft *d, batch *result) {
    search *h = d->search;
    const unit *u = h->unit;
    while (search_is_guessing(h) && d->count < d->capacity) {
        trial *guess = h->queue[h->queued++];
        if (guess->is_seed || !is_outclassed(u, guess->offer)) {
            admit(d, guess);
        }
    }
    int guessed = d->count;
    if (u->best) {
        double *weights = ARENA_NEW(d->scratch, double, u->offer_count);
        for (int i = 0; i < u->offer_count; i++) {
            weights[i] = offer_weight(u, &u->offers[i]);
        }
        for (int round = 0; round < PROPOSAL_ROUNDS && d->count < d->capacity; round++) {
            propose_round(d, weights);
        }
    }
    *result = (batch){d->count, d->count - guessed};
}

/* Keeps the trials that compiled to an object not seen before. */
static void keep_new_objects(draft *d) {
    int kept = 0;
    for (int i = 0; i < d->count; i++) {
        trial *t = d->trials[i];
        if (t->object.code.data && !inherit(d->session, t) && !has_twin(d->trials, kept, t)) {
            d->trials[kept++] = t;
        }
    }
    d->count = kept;
}

bool batch_run(session *s, search *h, double deadline, batch *result) {
    /* The first batch is small, so that every unit has a time soon. Later, small batches learn
     * sooner and large ones keep the compilers busier. */
    int cores = s->machine.cores;
    draft d = {.session = s, .search = h, .scratch = arena_create()};
    d.capacity = h->unit->best ? (int)fmin(fmax(cores, 4), 16) : (int)fmin(cores, 4);
    d.trials = ARENA_NEW(d.scratch, trial *, d.capacity);
    d.jobs = ARENA_NEW(d.scratch, compile_job, d.capacity);
    peers_take_turn(s->peers, TURN_COMPILING);
    fill(&d, result);
    bool ok = trials_compile(s, d.trials, d.jobs, d.count, deadline);
    for (int i = 0; ok && i < d.count; i++) {
        ok = room_enforce(s, d.trials[i], deadline);
    }
    keep_new_objects(&d);
    peers_take_turn(s->peers, d.count > 0 ? TURN_TIMING : TURN_COMPILING);
    ok = ok && (d.count == 0 || race_batch(s, h->unit, d.trials, d.count, deadline));
    arena_destroy(d.scratch);
    return ok;
}
