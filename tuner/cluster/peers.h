/* One rank's side of a cluster: its line to the hub, through a `copt-mpi` of its own.
 *
 * Ranks of the same hardware are a team. All of a team run the same searches over the hub's store,
 * a batch at a time, and claim each candidate before they compile it. The functions for searches
 * take NULL for a command that works alone. */
#pragma once

#include "tuner/cluster/board.h"
#include "tuner/cluster/turns.h"
#include "tuner/search/session.h"

/* Joins the MPI job that this process is a rank of. Rank 0's `cache_folder` holds the store, and
 * its `outer` observer gets all ranks' messages. NULL, with FAULT_ENVIRONMENT, if there is no MPI.
 */
peers *peers_join(const char *relay_program, const char *cache_folder, observer outer, diag *d);

/* Every rank must have passed the last gathering. */
void peers_leave(peers *p);

int peers_rank(const peers *p);
int peers_count(const peers *p);

/* For the session. The observer also cancels once another rank has failed. */
observer peers_observer(peers *p);
store *peers_store(peers *p);

/* Waits for all ranks, and gives each one's bytes. If `d` holds a fault on any rank, this gives
 * NULL on all, and `d` then holds the lowest such rank's. */
const bytes *peers_gather(peers *p, arena *a, bytes own, diag *d);

/* Where a rank stands among the others. A team or a host is named by its lowest rank. */
typedef struct {
    int team, team_size, host;
    bool is_crowded; /* its host has too few cores for its ranks to time beside others' compiling */
} standing;

void peers_set_standing(peers *p, standing place);

/* Whether it falls to this rank to do for its team what is not shared out. */
bool peers_leads(const peers *p);

/* True for the first rank to ask. */
bool peers_claim(peers *p, digest what);

/* Waits for the turn, which lasts until the next turn, task or gathering. */
void peers_take_turn(peers *p, turn wanted);

/* Waits for a task as board_next gives it. The list's team is filled in here. */
int peers_next_task(peers *p, wish_list wishes);
