#include "tuner/cluster/hub.h"

#include "tuner/cluster/board.h"
#include "tuner/cluster/turns.h"

struct hub {
    arena *arena;
    int rank_count;
    hub_outlet outlet;
    store *shared;
    store *claims; /* in memory, as a set of digests */
    board *board;
    turn_seat *seats;
    bytes *gathered;
    int gathered_count;
    text messages; /* that rank 0 has yet to get */
    int message_count;
    bool stopping;
};

hub *hub_create(int rank_count, store *shared, hub_outlet outlet) {
    arena *a = arena_create();
    hub *h = ARENA_NEW(a, hub, 1);
    *h = (hub){a,
               rank_count,
               outlet,
               shared,
               .claims = store_open(NULL),
               .board = board_create(a, rank_count),
               .seats = ARENA_NEW(a, turn_seat, rank_count),
               .gathered = ARENA_NEW(a, bytes, rank_count),
               .messages = text_new(a)};
    return h;
}

void hub_destroy(hub *h) {
    store_close(h->claims);
    arena_destroy(h->arena);
}

static void send_reply(hub *h, int rank, bytes answer) {
    text out = text_new(arena_create());
    wire_put_integer(&out, h->stopping);
    wire_put_integer(&out, rank == 0 ? h->message_count : 0);
    if (rank == 0 && h->message_count > 0) {
        text_add_bytes(&out, h->messages.data, h->messages.size);
        h->messages = text_new(h->arena);
        h->message_count = 0;
    }
    text_add_bytes(&out, answer.data, answer.size);
    h->outlet.send(h->outlet.context, rank, (bytes){out.data, out.size});
    arena_destroy(out.arena);
}

static void send_integer(hub *h, arena *a, int rank, int64_t value) {
    text out = text_new(a);
    wire_put_integer(&out, value);
    send_reply(h, rank, (bytes){out.data, out.size});
}

static bool claim(hub *h, bytes what) {
    digest key = digest_of(what.data, what.size);
    double unused = 0;
    if (store_number(h->claims, key, &unused)) {
        return false;
    }
    store_put_number(h->claims, key, 1);
    return true;
}

static void gather(hub *h, arena *a, int rank, wire_reader *in) {
    h->stopping = wire_integer(in) || h->stopping;
    h->gathered[rank] = (bytes){arena_copy(h->arena, in->rest.data, in->rest.size), in->rest.size};
    if (++h->gathered_count < h->rank_count) {
        return;
    }
    h->gathered_count = 0;
    text all = text_new(a);
    for (int i = 0; i < h->rank_count; i++) {
        wire_put_bytes(&all, h->gathered[i]);
    }
    for (int i = 0; i < h->rank_count; i++) {
        send_reply(h, i, (bytes){all.data, all.size});
    }
}

/* Every rank reads the same inputs, and so has the same warnings. */
static void keep_message(hub *h, bytes message) {
    if (claim(h, message)) {
        text_add_bytes(&h->messages, message.data, message.size);
        h->message_count++;
    }
}

static void release_waiting(hub *h, arena *a) {
    for (int rank, place; (rank = board_next(h->board, h->stopping, &place)) >= 0;) {
        send_integer(h, a, rank, place);
    }
    for (int rank; (rank = turns_grant(h->seats, h->rank_count)) >= 0;) {
        send_reply(h, rank, (bytes){"", 0});
    }
}

void hub_receive(hub *h, int rank, bytes request) {
    arena *a = arena_create();
    wire_reader in = {request, false};
    turn_seat *seat = &h->seats[rank];
    switch ((hub_request)wire_integer(&in)) {
    case HUB_STORE:
        send_reply(h, rank, store_serve(h->shared, a, in.rest));
        break;
    case HUB_TELL:
        keep_message(h, in.rest);
        send_reply(h, rank, (bytes){"", 0});
        break;
    case HUB_CLAIM:
        send_integer(h, a, rank, claim(h, in.rest));
        break;
    case HUB_TURN:
        *seat = (turn_seat){.host = (int)wire_integer(&in)};
        seat->wanted = (turn)wire_integer(&in);
        release_waiting(h, a);
        break;
    case HUB_ASSIGN:
        seat->held = TURN_NONE;
        board_ask(h->board, rank, &in);
        release_waiting(h, a);
        break;
    case HUB_GATHER:
        seat->held = TURN_NONE;
        gather(h, a, rank, &in);
        release_waiting(h, a);
        break;
    }
    arena_destroy(a);
}
