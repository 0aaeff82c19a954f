/* The database of what earlier runs measured and compiled. Any number of runs may share it.
 *
 * It is only a cache, so nothing here fails. A database that cannot be read or written, or that is
 * not this version's, is left as it is, and the run goes on with one in memory, which starts as a
 * copy if the file is sound. */
#pragma once

#include "tuner/worker/worker.h"

typedef struct store store;

/* Makes `folder` and its database if need be. With a NULL folder, nothing outlives the run. */
store *store_open(const char *folder);
void store_close(store *s);

/* Carries a question to store_serve in another process, and gives the answer, in `a`. */
typedef struct {
    bytes (*ask)(void *context, arena *a, bytes question);
    void *context;
} store_line;

/* Stands for the store at the other end of the line. SQLite cannot share a file between hosts. */
store *store_open_remote(store_line line);
bytes store_serve(store *s, arena *a, bytes question);

/* Why the file was given up, or NULL if it is in use. */
const char *store_trouble(const store *s);

/* Single measurements and facts. A key covers all that its value depends on. */
bool store_number(store *s, digest key, double *value);
void store_put_number(store *s, digest key, double value);

/* The entry of an object that holds no code, but what a check found. */
#define FINDINGS_ENTRY "findings"

/* An object whose bytes have changed since it was put is not found. */
bool store_object(store *s, arena *a, digest key, object *result);
void store_put_object(store *s, digest key, const object *code);

typedef struct {
    const char *template_name, *template_hash, *parameters;
    verdict verdict;
    double seconds; /* INFINITY unless it was timed */
} stored_trial;

/* In the order in which they were first put. Putting a candidate again replaces its result. */
int store_trials(store *s, arena *a, digest unit, const stored_trial **trials);
void store_put_trial(store *s, digest unit, const stored_trial *trial);

typedef struct {
    int count;
    const double *values;
} real_list;

/* Where the search of one unit stands. */
typedef struct {
    digest family;                          /* shared by units that differ only in extents */
    real_list extents;                      /* of its loops */
    const char *templates;                  /* a hash of those that were searched */
    const char *template_name, *parameters; /* of the best; empty if nothing was timed */
    real_list seconds;                      /* of the best, at each shape */
    double budget;                          /* with which it finished; 0 while it has not */
} stored_search;

bool store_search(store *s, arena *a, digest unit, stored_search *result);
void store_put_search(store *s, digest unit, const stored_search *search);

/* Says what a unit is, for those who look into the store. `name` starts with the kernel's. */
void store_put_label(store *s, digest unit, const char *name, int threads, const char *hardware);

/* Up to `limit` finished searches of a family that have a winner, the nearest in extents first. */
int store_nearest(store *s, arena *a, digest family, real_list extents, int limit,
                  const stored_search **nearest);
