/* One trial: a spec, and a random plan, target, templates and parameters for it, compiled and
 * compared with the reference. It may crash or hang, so it runs in a process of its own. */
#pragma once

#include "base/random.h"
#include "gen/expand/template.h"
#include "gen/spec/spec.h"

typedef struct {
    template_set *templates;
    const char *clang;
    const char *template;   /* if not NULL, the only one to try */
    const char *target;     /* if not NULL, likewise */
    const char *parameters; /* if not NULL, held at the nearest values; the others vary */
    size_setting *settings;
    int setting_count;
    bool thorough;
    bool plans_only; /* every plan is tried, with the reference in place of templates */
} trial_options;

typedef enum {
    TRIAL_FAILED,
    TRIAL_PASSED,
    TRIAL_REFUSED, /* by the front end */
    TRIAL_IDLE,    /* the template accepts no group, or no data makes a check that could fail */
    TRIAL_OUTCOMES
} trial_outcome;

/* Kept up to date as the trial runs, in memory that outlives a crash. */
typedef struct {
    trial_outcome outcome;
    char log[1 << 16];
    char source[1 << 22]; /* the C of the latest group */
    char used[1 << 10];   /* " name " for each template that passed */
} trial_record;

void run_trial(const trial_options *options, const char *path, bytes content, rng *random,
               trial_record *record);
