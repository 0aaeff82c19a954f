/* What the files of this folder share: systems of inequalities, and the work allowed on them. */
#pragma once

#include "gen/prove/polynomial.h"
#include "gen/prove/prove.h"

/* One question. Once the fuel is spent, nothing more is proved, so a question takes bounded time
 * and memory. */
typedef struct {
    arena *arena;
    int64_t fuel;
} solver;

solver solver_open(void);
void solver_close(solver *s);

/* A copy in `a` of a result, which outlives its solver. */
const expr *solver_keep(arena *a, const expr *e);

bool solver_spend(solver *s, int64_t amount);

/* A list of inequalities `value >= 0` that all hold. */
typedef struct fact {
    polynomial value;
    bool is_goal; /* it follows from the goal */
    const struct fact *next;
} fact;

/* Leaves out what is plainly true or already there. */
const fact *fact_add(solver *s, const fact *others, polynomial value, bool is_goal);

/* Whether no integers meet the facts. Each min, max and where is taken as an unknown. */
bool facts_contradict(solver *s, const fact *facts);

/* One case of a set of claims. */
typedef struct {
    const fact *facts;
    bool exact; /* no claim was left out */
} region;

/* Cuts the claims into regions that cover them, at each `or`, and at each min, max and where that
 * `splits` picks. Stops and gives false as soon as `visit` does. */
typedef struct {
    bool (*splits)(const expr *e);
    bool (*visit)(solver *s, region r, void *context);
    void *context;
} splitter;

bool split_claims(solver *s, const splitter *how, const claim *pending, region so_far);

/* Whether nothing meets both the facts and the claims. */
bool refute(solver *s, const fact *facts, const claim *claims);

/* Both ends included; both NULL if unknown. */
typedef struct {
    const expr *low, *high;
    bool exact; /* both ends are reached */
} interval;

/* The values of `e` while one index runs over `range`, at points where the facts hold. */
interval interval_of(solver *s, const fact *facts, const expr *e, int index, interval range);
