/* When a stage may join a cluster. A cluster runs where its last member stood, so each other member
 * must be free to move down to it. */
#pragma once

#include "gen/plan/passes.h"

typedef enum {
    JOIN_MAP,       /* siblings over the same loops */
    JOIN_PIPELINE,  /* stencils that feed one another */
    JOIN_ROWS,      /* row-wise chains with no contraction */
    JOIN_ATTENTION, /* rows, and contractions that row-wise work consumes */
    JOIN_CHAINS,    /* rows, and any contraction that is consumed row by row */
    JOIN_LINES,     /* recurrences along the same lines */
    JOIN_TALLY,     /* scalars, and the element-wise statements that they reduce */
} join_rule;

typedef struct {
    const draft *draft;
    const bool *taken; /* by stage: it belongs to a cluster that runs later */
    int last;          /* the stage that the cluster starts from */
    join_rule rule;
} cutter;

/* Adds the stage, with any that must come along. If it gives false, `c` is spoilt: pass a copy. */
bool cluster_join(const cutter *k, cluster *c, int joining);

const stage *cluster_member(const draft *d, const cluster *c, int m);
int cluster_contraction_count(const draft *d, const cluster *c);
bool cluster_is_map(const draft *d, const cluster *c);

/* Whether a member reads what another writes anywhere but at its own point. */
bool cluster_reads_neighbours(const draft *d, const cluster *c);
