/* The hub of a cluster: it holds the one store, and shares out work and turns among the ranks. It
 * knows nothing of MPI, kernels or searches.
 *
 * A rank sends one request and waits for its reply, which may be held back until other ranks have
 * asked too. A request is a hub_request and the fields named there, in base/wire.h's encoding. A
 * reply is whether a rank has failed, a count of messages to show (kind, text), and the answer. */
#pragma once

#include "tuner/store/store.h"

typedef enum {
    HUB_GATHER, /* whether this rank has failed, bytes -> every rank's bytes, once all have asked */
    HUB_STORE,  /* a request for store_serve -> its answer */
    HUB_TELL,   /* a message's kind and text, for rank 0 to show once -> nothing */
    HUB_CLAIM,  /* a digest -> whether no rank has claimed it before */
    HUB_TURN,   /* a host's number, a turn -> nothing, once the turn is granted */
    HUB_ASSIGN, /* as board_ask reads it -> a place in the list of tasks, or -1 */
} hub_request;

typedef struct hub hub;

/* `send` delivers a reply. The hub uses the store, and does not own it. */
typedef struct {
    void (*send)(void *context, int rank, bytes reply);
    void *context;
} hub_outlet;

hub *hub_create(int rank_count, store *shared, hub_outlet outlet);
void hub_destroy(hub *h);

void hub_receive(hub *h, int rank, bytes request);
