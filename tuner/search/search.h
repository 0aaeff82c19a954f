/* The search of one unit, a batch at a time, so that a scheduler can share out the budget.
 *
 * It tries the templates' first guesses and the winners of like units, then what the surrogate
 * picks among moves and the other guesses. Functions that return false have met a fault that ends
 * the command. */
#pragma once

#include "base/random.h"
#include "tuner/search/family.h"

typedef struct {
    unit *unit;
    family family;
    rng random;
    int queued, queue_count; /* guesses and seeds; those before `queued` have been taken */
    trial **queue;
    int seeds_taken;
    int stored_before;    /* trials that the store had when the search was opened */
    int tried;            /* candidates compiled by this run */
    int since_gain;       /* proposals tried since the best last improved markedly */
    double milestone;     /* the best's time when it did */
    double spent;         /* seconds */
    bool peak_confirmed;  /* see roofline_confirmed */
    const char *ending;   /* why there is no more to gain; NULL while there may be */
    double finished_with; /* the budget with which it finished, now or in an earlier run; or 0 */
} search;

/* Takes up whatever the store has. A search that finished with about this budget stays finished. */
search *search_open(session *s, unit *u);

/* Whether the store holds such a search. */
bool search_has_finished(session *s, const unit *u);

/* Queues the point nearest to a choice made elsewhere, if its template accepts the unit. */
void search_seed(session *s, search *h, const char *template_name, const char *parameters);

/* Compiles and ranks one batch. */
bool search_step(session *s, search *h, double deadline);

/* Counts candidates that were tried, some of them proposals, after which `best` is the fastest. */
void search_note_progress(search *h, int tried, int proposed, const trial *best);

/* Why there is no more to gain, or NULL. */
const char *search_find_ending(session *s, search *h);

/* Whether guesses are still waiting, so that the best may yet change by much. */
bool search_is_guessing(const search *h);

/* The least time that the roofline allows, as a mean over the unit's shapes. */
double search_floor(session *s, const search *h);

/* Stores the unit's best, and whether the search has finished. */
void search_save(session *s, const search *h);
