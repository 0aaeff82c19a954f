#include "runtime/opencl/lane.h"

#include <stdlib.h>

enum { CHUNK_BYTES = 4 << 20, RING_BYTES = COPT_LANE_CHUNKS * CHUNK_BYTES };

static struct {
    pthread_mutex_t lock;
    copt_cl_lane *idle;
} lanes = {.lock = PTHREAD_MUTEX_INITIALIZER};

static copt_cl_lane *create(copt_cl_site *site) {
    copt_cl_lane *lane = malloc(sizeof *lane);
    cl_command_queue queue =
        lane ? copt_cl.CreateCommandQueue(site->context, site->device, 0, NULL) : NULL;
    if (!queue) {
        free(lane);
        return NULL;
    }
    *lane = (copt_cl_lane){.site = site, .queue = queue};
    lane->shares_memory = copt_cl_number(site->device, CL_DEVICE_HOST_UNIFIED_MEMORY);
    return lane;
}

COPT_WEAK copt_cl_lane *copt_cl_lane_take(int device_index) {
    copt_cl_site *site = copt_cl_own_site(device_index);
    if (!site) {
        return NULL;
    }
    pthread_mutex_lock(&lanes.lock);
    copt_cl_lane **link = &lanes.idle;
    while (*link && (*link)->site != site) {
        link = &(*link)->next;
    }
    copt_cl_lane *lane = *link;
    if (lane) {
        *link = lane->next;
    }
    pthread_mutex_unlock(&lanes.lock);
    return lane ? lane : create(site);
}

COPT_WEAK void copt_cl_lane_leave(copt_cl_lane *lane) {
    pthread_mutex_lock(&lanes.lock);
    lane->next = lanes.idle;
    lanes.idle = lane;
    pthread_mutex_unlock(&lanes.lock);
}

static bool pin_ring(copt_cl_lane *lane, copt_cl_stream *stream) {
    cl_int error = CL_SUCCESS;
    if (!lane->pinned) {
        lane->pinned = copt_cl.CreateBuffer(lane->site->context, CL_MEM_ALLOC_HOST_PTR, RING_BYTES,
                                            NULL, &error);
    }
    if (lane->pinned && !lane->ring) {
        lane->ring =
            copt_cl.EnqueueMapBuffer(lane->queue, lane->pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                                     0, RING_BYTES, 0, NULL, NULL, &error);
    }
    return copt_cl_check(stream, error);
}

/* Frees the chunk that has been busy for longest, and gives its number. */
static int next_chunk(copt_cl_lane *lane, copt_cl_stream *stream) {
    int number = lane->turn;
    lane->turn = (number + 1) % COPT_LANE_CHUNKS;
    cl_event *moved = &lane->chunks[number].moved;
    if (*moved) {
        if (copt_cl_check(stream, copt_cl.WaitForEvents(1, moved)) &&
            lane->chunks[number].copy.to_array) {
            copt_window_copy(&lane->chunks[number].copy);
        }
        copt_cl.ReleaseEvent(*moved);
        *moved = NULL;
    }
    return number;
}

static cl_int start_chunk(copt_cl_lane *lane, const copt_window *w, cl_mem buffer,
                          cl_event *moved) {
    size_t bytes = w->to - w->from;
    if (w->to_array) {
        return copt_cl.EnqueueReadBuffer(lane->queue, buffer, CL_FALSE, w->from, bytes, w->window,
                                         0, NULL, moved);
    }
    copt_window_copy(w);
    return copt_cl.EnqueueWriteBuffer(lane->queue, buffer, CL_FALSE, w->from, bytes, w->window, 0,
                                      NULL, moved);
}

COPT_WEAK void copt_cl_lane_move(copt_cl_lane *lane, copt_cl_stream *stream,
                                 const copt_window *whole, cl_mem buffer) {
    for (size_t from = whole->from; from < whole->to && pin_ring(lane, stream);
         from += CHUNK_BYTES) {
        int number = next_chunk(lane, stream);
        copt_window *w = &lane->chunks[number].copy;
        *w = *whole;
        w->window = lane->ring + ((size_t)number * CHUNK_BYTES);
        w->from = from;
        w->to = whole->to - from > CHUNK_BYTES ? from + CHUNK_BYTES : whole->to;
        copt_cl_check(stream, start_chunk(lane, w, buffer, &lane->chunks[number].moved));
        copt_cl.Flush(lane->queue);
    }
}

COPT_WEAK void copt_cl_lane_finish(copt_cl_lane *lane, copt_cl_stream *stream) {
    for (int i = 0; i < COPT_LANE_CHUNKS; i++) {
        next_chunk(lane, stream);
    }
    copt_cl_check(stream, copt_cl.Finish(lane->queue));
}
