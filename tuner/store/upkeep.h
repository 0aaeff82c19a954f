/* Looks into the store and thins it out, for its owner. A fault shows in store_trouble. */
#pragma once

#include "base/fact.h"
#include "tuner/store/store.h"

typedef struct {
    int kernel_count; /* with none, everything, and also what belongs to no kernel */
    const char *const *kernels;
    double days; /* only what was last written at least so long ago */
} store_filter;

/* Each appends a record to `list` for each search, or for each of their trials. docs/perf.md has
 * the keys. */
void store_list_searches(store *s, const store_filter *filter, fact *list);
void store_list_trials(store *s, const store_filter *filter, fact *list);

/* Adds to `record` the numbers of searches, trials, objects and facts, and the file's bytes. */
void store_add_totals(store *s, fact *record);

/* Deletes what the filter takes, and shrinks the file. */
void store_prune(store *s, const store_filter *filter);
