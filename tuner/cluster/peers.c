#include "tuner/cluster/peers.h"

#include "base/file.h"
#include "base/process.h"
#include "tuner/cluster/hub.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

struct peers {
    arena *arena;
    process relay;
    observer outer;
    int rank, count;
    standing place;
    bool stopping; /* a rank has failed, or the relay is lost */
};

static text begin_request(arena *a, hub_request kind) {
    text out = text_new(a);
    wire_put_integer(&out, kind);
    return out;
}

/* The answer is in the request's arena. It has failed already if the relay is lost. */
static wire_reader ask(peers *p, const text *request) {
    arena *a = request->arena;
    wire_reader in = {{"", 0}, false};
    in.failed = !channel_send(p->relay.channel, (bytes){request->data, request->size}) ||
                channel_receive(a, p->relay.channel, INFINITY, &in.rest) != CHANNEL_OK;
    p->stopping = wire_integer(&in) || in.failed;
    for (int64_t count = wire_integer(&in); count > 0 && !in.failed; count--) {
        message_kind kind = (message_kind)wire_integer(&in);
        const char *message = wire_string(&in, a);
        if (p->outer.tell) {
            p->outer.tell(p->outer.context, kind, message);
        }
    }
    return in;
}

/* Frees the request's arena. Gives -1 if there is no number in the answer. */
static int ask_for_integer(peers *p, const text *request) {
    wire_reader in = ask(p, request);
    int value = (int)wire_integer(&in);
    arena_destroy(request->arena);
    return in.failed ? -1 : value;
}

/* Started by a launcher that MPI cannot talk to, each process would be rank 0 of a job of its own.
 */
static bool check_launch(const peers *p, diag *d) {
    const char *tasks = getenv("SLURM_STEP_NUM_TASKS");
    bool is_cut_off =
        p->count == 1 && tasks && strcmp(tasks, "1") != 0 && !getenv("OMPI_COMM_WORLD_SIZE");
    return !is_cut_off || diag_fail(d, FAULT_ENVIRONMENT,
                                    "srun started %s tasks, but MPI finds only one; give srun "
                                    "--mpi=pmix, or another of the types in srun --mpi=list",
                                    tasks);
}

static bool start_relay(peers *p, const char *relay_program, const char *cache_folder, diag *d) {
    if (!file_exists(relay_program)) {
        return diag_fail(d, FAULT_ENVIRONMENT,
                         "this copt was built without MPI, so it lacks %s; install Open MPI's "
                         "headers (Debian: libopenmpi-dev) and build it again",
                         relay_program);
    }
    if (!process_start((const char *const[]){relay_program, cache_folder, NULL}, &p->relay, d)) {
        return false;
    }
    wire_reader greeting = {{"", 0}, false};
    channel_receive(p->arena, p->relay.channel, INFINITY, &greeting.rest);
    p->rank = (int)wire_integer(&greeting);
    p->count = (int)wire_integer(&greeting);
    return !greeting.failed ||
           diag_fail(d, FAULT_ENVIRONMENT, "%s could not start MPI; is its library installed here?",
                     relay_program);
}

peers *peers_join(const char *relay_program, const char *cache_folder, observer outer, diag *d) {
    arena *a = arena_create();
    peers *p = ARENA_NEW(a, peers, 1);
    *p = (peers){a, .relay = {.channel = -1}, .outer = outer};
    if (start_relay(p, relay_program, cache_folder, d) && check_launch(p, d)) {
        return p;
    }
    peers_leave(p);
    return NULL;
}

void peers_leave(peers *p) {
    /* The channel closes when the relay has left MPI and ended. */
    bytes none;
    shutdown(p->relay.channel, SHUT_WR);
    channel_receive(p->arena, p->relay.channel, INFINITY, &none);
    process_stop(&p->relay);
    arena_destroy(p->arena);
}

int peers_rank(const peers *p) {
    return p->rank;
}

int peers_count(const peers *p) {
    return p->count;
}

static void tell_hub(void *context, message_kind kind, const char *message) {
    peers *p = context;
    if (kind != MESSAGE_STATUS) {
        text request = begin_request(arena_create(), HUB_TELL);
        wire_put_integer(&request, kind);
        wire_put_string(&request, message);
        ask_for_integer(p, &request);
    } else if (p->rank == 0 && p->outer.tell) {
        p->outer.tell(p->outer.context, kind, message);
    }
}

static bool is_cancelled(void *context) {
    const peers *p = context;
    return p->stopping || (p->outer.cancelled && p->outer.cancelled(p->outer.context));
}

observer peers_observer(peers *p) {
    return (observer){tell_hub, is_cancelled, p};
}

static bytes ask_store(void *context, arena *a, bytes question) {
    text request = begin_request(a, HUB_STORE);
    text_add_bytes(&request, question.data, question.size);
    return ask(context, &request).rest;
}

store *peers_store(peers *p) {
    return store_open_remote((store_line){ask_store, p});
}

static void put_outcome(text *out, const peers *p, const diag *d) {
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    wire_put_integer(out, d->fault);
    wire_put_string(out, p->rank == 0 || !d->fault
                             ? d->error.data
                             : arena_format(out->arena, "%s(on rank %d, at %s)\n", d->error.data,
                                            p->rank, host));
}

const bytes *peers_gather(peers *p, arena *a, bytes own, diag *d) {
    text request = begin_request(a, HUB_GATHER);
    wire_put_integer(&request, d->fault != FAULT_NONE);
    put_outcome(&request, p, d);
    text_add_bytes(&request, own.data, own.size);
    wire_reader in = ask(p, &request);
    bytes *all = ARENA_NEW(a, bytes, p->count);
    for (int i = 0; i < p->count && !in.failed; i++) {
        wire_reader one = {wire_bytes(&in), false};
        fault kind = (fault)wire_integer(&one);
        const char *error = wire_string(&one, a);
        if (kind != FAULT_NONE) {
            d->fault = kind;
            d->error = text_new(a);
            text_add(&d->error, error);
            return NULL;
        }
        all[i] = one.rest;
    }
    if (in.failed) {
        diag_fail(d, FAULT_ENVIRONMENT, "rank %d has lost its copt-mpi", p->rank);
    }
    return in.failed ? NULL : all;
}

void peers_set_standing(peers *p, standing place) {
    p->place = place;
}

bool peers_leads(const peers *p) {
    return !p || p->place.team == p->rank;
}

bool peers_claim(peers *p, digest what) {
    if (!p) {
        return true;
    }
    text request = begin_request(arena_create(), HUB_CLAIM);
    wire_put_string(&request, what.hex);
    return ask_for_integer(p, &request) > 0;
}

void peers_take_turn(peers *p, turn wanted) {
    if (p && p->place.is_crowded) {
        text request = begin_request(arena_create(), HUB_TURN);
        wire_put_integer(&request, p->place.host);
        wire_put_integer(&request, wanted);
        ask_for_integer(p, &request);
    }
}

int peers_next_task(peers *p, wish_list wishes) {
    wishes.team = p->place.team;
    wishes.team_size = p->place.team_size;
    text request = begin_request(arena_create(), HUB_ASSIGN);
    wishes_encode(&request, &wishes);
    return ask_for_integer(p, &request);
}
