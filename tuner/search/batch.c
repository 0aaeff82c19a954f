#include "tuner/search/batch.h"

#include "tuner/cluster/peers.h"
#include "tuner/search/propose.h"
#include "tuner/search/race.h"
#include "tuner/search/room.h"
#include "tuner/search/track.h"

#include <math.h>
#include <string.h>

/* Proposals may turn out to be old sources, so filling a batch can take a few rounds. */
enum { PROPOSAL_ROUNDS = 8 };

/* After this many proposals without a gain, the guesses that were passed over get their turn. */
enum { GUESSES_WAIT = 8 };

/* Up to this many trials, each one changes much of what the surrogate believes. */
enum { EARLY_TRIALS = 16 };

typedef struct {
    session *session;
    search *search;
    arena *scratch;
    int capacity, count;
    int guessed; /* those of them that were in the queue */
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

/* Its place in the queue, if it has not been taken yet; else -1. */
static int waiting_place(const search *h, const trial *t) {
    for (int i = h->queued; i < h->queue_count; i++) {
        if (h->queue[i] == t) {
            return i;
        }
    }
    return -1;
}

/* Those that go on waiting keep their order. */
static void take_from_queue(search *h, int place) {
    trial *taken = h->queue[place];
    for (; place > h->queued; place--) {
        h->queue[place] = h->queue[place - 1];
    }
    h->queue[h->queued++] = taken;
}

static void admit_from_queue(draft *d, int place) {
    int before = d->count;
    admit(d, d->search->queue[place]);
    d->guessed += d->count - before;
    take_from_queue(d->search, place);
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
    if (!space_allows(u->expansion, g->offer->space, p)) {
        return false;
    }
    const trial *known = unit_find(u, g->offer, point_text(g->draft->scratch, g->offer->space, p));
    return !known || waiting_place(g->draft->search, known) >= 0;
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
        trial *t = unit_trial(d->session, u, o, point_text(d->scratch, o->space, &points[i]));
        int place = waiting_place(d->search, t);
        if (place >= 0) {
            admit_from_queue(d, place);
        } else {
            admit(d, t);
        }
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

/* Whether it pays to hear each result before choosing much more. A cluster has room for many
 * candidates at once, and with long calls the budget may end before the surrogate has learnt. */
static bool goes_stepwise(const session *s, const unit *u) {
    return u->best && !s->peers && longest_call(u) < COSTLY_SECONDS;
}

/* The leading template's later guesses compete with proposals, since they are often alike and miss
 * together. The wait is shorter than any search's patience, so none is forgotten. */
static bool is_left_to_surrogate(const draft *d, const trial *guess) {
    const unit *u = d->search->unit;
    return goes_stepwise(d->session, u) && guess->offer == u->best->offer && !guess->is_seed &&
           !is_settled(guess) && d->search->since_gain + d->capacity <= GUESSES_WAIT;
}

static void admit_guesses(draft *d, bool may_wait) {
    search *h = d->search;
    for (int i = h->queued; i < h->queue_count && d->count < d->capacity; i++) {
        const trial *guess = h->queue[i];
        if (!guess->is_seed && is_outclassed(h->unit, guess->offer)) {
            take_from_queue(h, i);
        } else if (!may_wait || !is_left_to_surrogate(d, guess)) {
            admit_from_queue(d, i);
        }
    }
}

static void fill(draft *d, batch *result) {
    const unit *u = d->search->unit;
    admit_guesses(d, true);
    if (u->best) {
        double *weights = ARENA_NEW(d->scratch, double, u->offer_count);
        for (int i = 0; i < u->offer_count; i++) {
            weights[i] = offer_weight(u, &u->offers[i]);
        }
        for (int round = 0; round < PROPOSAL_ROUNDS && d->count < d->capacity; round++) {
            propose_round(d, weights);
        }
    }
    admit_guesses(d, false);
    *result = (batch){d->count, d->count - d->guessed};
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

/* The first batch is small, so that every unit has a time soon. Later, small batches learn sooner
 * and large ones keep the compilers busier. */
static int batch_capacity(const session *s, const search *h) {
    int cores = s->machine.cores;
    if (!h->unit->best) {
        return (int)fmin(cores, 4);
    }
    int least = goes_stepwise(s, h->unit) && h->tried < EARLY_TRIALS ? 2 : 4;
    return (int)fmin(fmax(cores, least), 16);
}

bool batch_run(session *s, search *h, double deadline, batch *result) {
    draft d = {.session = s, .search = h, .scratch = arena_create()};
    d.capacity = batch_capacity(s, h);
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
