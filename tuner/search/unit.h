/* The unit of search and storage: one group with its shapes, target and threads, the templates that
 * accept it, and the candidates tried so far. */
#pragma once

#include "tuner/search/session.h"
#include "tuner/search/surrogate.h"

typedef struct unit unit;

/* A template that accepts the unit. */
typedef struct {
    const template_info *info;
    const space *space;
    bool in_reserve; /* the plain loops, while something else accepts */
    bool banned;     /* it fails too often to be worth more tries */
    int failures, passes;
    unsigned reported; /* a bit for each outcome that the user has been told of */
    relevance learnt;
} offer;

/* One candidate. */
typedef struct {
    unit *unit;
    offer *offer;
    const char *parameters;
    bool from_lock, is_seed;
    digest key;      /* of its object; empty until it is emitted */
    object object;   /* no code until it is built */
    verdict verdict; /* OUTCOME_OK until it fails */
    double seconds;  /* on the scale of the unit's other trials; INFINITY until it is timed */
    double quickest; /* the least mean time that this run has measured; else INFINITY */
    double timed_at; /* on clock_seconds(), when this run first saved it; else 0 */
} trial;

/* A template of the target's kind that does not accept the unit. */
typedef struct {
    const template_info *info;
    const char *reason;
} decline;

/* What a unit is made for. */
typedef struct {
    const char *name; /* for messages */
    const kernel *kernel;
    const target *target;
    int threads;
    shape_rule rule;
    int shape_count; /* at which it is timed */
    const shape *shapes;
    bool is_rare; /* it gets a small share of the budget */
} workload;

/* What the repeated timings of a unit's best have shown of the machine. */
typedef struct {
    double swing;      /* the logarithm of the widest ratio between two of them */
    bool was_slow;     /* the latest was well above the least */
    bool calm_returns; /* a slow one was followed by a calm one, so this is not just a hot CPU */
} unrest;

struct unit {
    workload work;
    digest key;
    expansion *expansion;
    int offer_count; /* by falling priority, those in reserve last */
    offer *offers;
    int decline_count;
    decline *declines;
    int trial_count;
    trial **trials;
    trial *best;  /* NULL until one is timed */
    double *pace; /* the best's latest seconds at each shape */
    unrest unrest;
};

digest workload_key(const session *s, const workload *work);

/* Asks every template. Fails if none accepts, or a user's template is faulty. */
unit *unit_create(session *s, const workload *work);

/* NULL if no template of that name accepts the unit. */
offer *unit_offer(const unit *u, const char *template_name);

/* Whether only the plain loops accept it. */
bool unit_is_plain(const unit *u);

/* `unit_find` gives NULL for a new candidate; `unit_trial` adds it. */
trial *unit_find(const unit *u, const offer *o, const char *parameters);
trial *unit_trial(session *s, unit *u, offer *o, const char *parameters);

/* The trial that a stored one stands for; NULL if its template has changed or is gone. */
trial *unit_stored_trial(session *s, unit *u, const stored_trial *row);

/* What to ship: the best, else the fastest that has not failed, else the first such guess. NULL if
 * all have failed. */
trial *unit_choice(session *s, unit *u);

/* The geometric mean of a time at each of the unit's shapes, by which candidates are ranked. */
double unit_mean(const unit *u, const double *seconds);

/* The best's mean time on a calm machine, as far as that is known; INFINITY if there is no best. */
double unit_seconds(const unit *u);

/* "contraction rows=6 pack=b" */
const char *trial_text(arena *a, const trial *t);

bool trial_failed(const trial *t);
void trial_save(session *s, trial *t);

/* Takes the trial out of the running, and counts the failure against its template. */
void trial_mark_failed(arena *a, trial *t, verdict failure);

/* The same; it also stores the failure, and tells the user of a template's first of each kind. */
void trial_fail(session *s, trial *t, verdict failure);

/* Gives the job that compiles the trial, and sets its key. False if the template fails on it. */
bool trial_emit(session *s, arena *a, trial *t, compile_job *job);

/* Compiles the emitted trials at once. Each then has its code, has failed, or met the deadline. */
bool trials_compile(session *s, trial *const *trials, const compile_job *jobs, int count,
                    double deadline);

/* Emits and compiles those that have no code yet. */
bool trials_build(session *s, trial *const *trials, int count, double deadline);
