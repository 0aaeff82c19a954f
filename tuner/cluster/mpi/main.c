/* copt-mpi [CACHE]: carries the requests of the copt-gen that started it to the hub, which it hosts
 * on rank 0. As a program apart, it keeps libmpi out of copt-gen. */
#include "base/clock.h"
#include "base/process.h"
#include "base/wire.h"
#include "tuner/cluster/hub.h"

#include <math.h>
#include <mpi.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>

enum { TAG = 1 };

/* MPI's own waits spin, which would take a core from the code that is being timed. So this sleeps,
 * for longer the longer nothing has happened. Data on `channel` ends the sleep. */
static void pause_for(int channel, double idle_since) {
    double seconds = fmin(fmax((clock_seconds() - idle_since) / 8, 2e-5), 2e-3);
    struct timespec span = {.tv_nsec = (long)(seconds * 1e9)};
    ppoll(&(struct pollfd){.fd = channel, .events = POLLIN}, 1, &span, NULL);
}

static void send_to_rank(int rank, bytes message) {
    MPI_Send(message.data, (int)message.size, MPI_BYTE, rank, TAG, MPI_COMM_WORLD);
}

/* Gives the sender's rank, or -1 if no message has come. */
static int try_receive(arena *a, bytes *message) {
    int has_come = 0;
    int size = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, TAG, MPI_COMM_WORLD, &has_come, &status);
    if (!has_come) {
        return -1;
    }
    MPI_Get_count(&status, MPI_BYTE, &size);
    void *data = arena_alloc(a, (size_t)size);
    MPI_Recv(data, size, MPI_BYTE, status.MPI_SOURCE, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    *message = (bytes){data, (size_t)size};
    return status.MPI_SOURCE;
}

static bool relay_one(arena *a) {
    bytes message;
    if (channel_receive(a, CHANNEL_DESCRIPTOR, INFINITY, &message) != CHANNEL_OK) {
        return false;
    }
    send_to_rank(0, message);
    for (double start = clock_seconds(); try_receive(a, &message) < 0;) {
        pause_for(-1, start);
    }
    return channel_send(CHANNEL_DESCRIPTOR, message);
}

static void deliver(void *context, int rank, bytes reply) {
    (void)context;
    if (rank == 0) {
        channel_send(CHANNEL_DESCRIPTOR, reply);
    } else {
        send_to_rank(rank, reply);
    }
}

/* Rank 0 is the last to need the hub, so the end of its channel is the end of the job. */
static bool serve_one(arena *a, hub *h) {
    bytes message;
    int rank = -1;
    for (double start = clock_seconds(); rank < 0;) {
        channel_status own = channel_receive(a, CHANNEL_DESCRIPTOR, 0, &message);
        if (own == CHANNEL_CLOSED) {
            return false;
        }
        rank = own == CHANNEL_OK ? 0 : try_receive(a, &message);
        if (rank < 0) {
            pause_for(CHANNEL_DESCRIPTOR, start);
        }
    }
    hub_receive(h, rank, message);
    return true;
}

static bool greet(int rank, int rank_count) {
    text out = text_new(arena_create());
    wire_put_integer(&out, rank);
    wire_put_integer(&out, rank_count);
    bool sent = channel_send(CHANNEL_DESCRIPTOR, (bytes){out.data, out.size});
    arena_destroy(out.arena);
    return sent;
}

int main(int argc, char **argv) {
    /* A launcher kills a rank's process group, and this process has its own. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    int rank = 0;
    int rank_count = 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    store *shared = rank == 0 ? store_open(argc > 1 ? argv[1] : NULL) : NULL;
    hub *h = shared ? hub_create(rank_count, shared, (hub_outlet){deliver, NULL}) : NULL;
    bool was_asked = greet(rank, rank_count);
    for (bool open = was_asked; open;) {
        arena *a = arena_create();
        open = h ? serve_one(a, h) : relay_one(a);
        arena_destroy(a);
    }
    if (h) {
        hub_destroy(h);
    }
    store_close(shared);
    MPI_Finalize();
    return was_asked ? FAULT_NONE : FAULT_USAGE;
}
