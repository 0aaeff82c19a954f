/* What the ranks tell each other at the start, and the teams that follow from it. */
#pragma once

#include "tuner/cluster/peers.h"

#include <sched.h>

typedef struct {
    const char *name;
    bool runs,
        serves; /* whether the rank can run it, and whether a library would give it that one */
} rank_target;

typedef struct {
    const char *inputs; /* a hash of what all ranks must agree on */
    const char *host, *hardware;
    cpu_set_t allowed;
    int cores, threads;
    int target_count;
    rank_target *targets;
} rank_facts;

/* This process's facts, but for `inputs`. */
rank_facts census_facts(const session *s, const target *const *targets, int count);

/* Every rank's facts, or NULL as from peers_gather. Differing inputs are FAULT_INPUT. */
const rank_facts *census_take(peers *p, arena *a, const rank_facts *own, diag *d);

standing census_standing(const rank_facts *all, int count, int rank);

/* The rank's part of the cores that it shares with others; at least 1. */
int census_cores(const rank_facts *all, int count, int rank);

/* Whether the rank's team tunes the target: it does if the target serves it, or serves no rank and
 * this is the first team to run it. */
bool census_tunes(const rank_facts *all, int count, int rank, const char *target_name);
