/* A lane's uploads and downloads. One thread does the copying for both, so while it has more to
 * upload it takes only those downloads that have arrived. */
#include "runtime/opencl/lane.h"

/* Each chunk costs some calls of the driver, but the first and the last overlap nothing. */
enum { SMALL_CHUNK = 4 << 20, LARGE_CHUNK = 16 << 20, LARGE_CALL = 8 * LARGE_CHUNK };

static void open_ring(copt_cl_ring *ring, cl_command_queue queue, size_t chunk_bytes) {
    ring->queue = queue;
    ring->chunk_bytes = chunk_bytes;
    if (ring->bytes >= COPT_LANE_CHUNKS * chunk_bytes) {
        return;
    }
    if (ring->memory) {
        copt_cl.EnqueueUnmapMemObject(queue, ring->pinned, ring->memory, 0, NULL, NULL);
    }
    if (ring->pinned) {
        copt_cl.ReleaseMemObject(ring->pinned);
    }
    ring->pinned = NULL;
    ring->memory = NULL;
    ring->bytes = COPT_LANE_CHUNKS * chunk_bytes;
}

/* A call of less than a chunk keeps to one queue, since waiting for another takes longer. */
COPT_WEAK void copt_cl_lane_begin(copt_cl_lane *lane, size_t bytes) {
    size_t chunk_bytes = bytes >= LARGE_CALL ? LARGE_CHUNK : SMALL_CHUNK;
    open_ring(&lane->up, lane->queues[bytes >= SMALL_CHUNK ? 2 : 0], chunk_bytes);
    open_ring(&lane->down, lane->queues[bytes >= SMALL_CHUNK ? 3 : 0], chunk_bytes);
}

static bool pin(copt_cl_ring *ring, copt_cl_stream *stream) {
    cl_int error = CL_SUCCESS;
    if (!ring->pinned) {
        ring->pinned = copt_cl.CreateBuffer(stream->site->context, CL_MEM_ALLOC_HOST_PTR,
                                            ring->bytes, NULL, &error);
    }
    if (ring->pinned && !ring->memory) {
        ring->memory =
            copt_cl.EnqueueMapBuffer(ring->queue, ring->pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                                     0, ring->bytes, 0, NULL, NULL, &error);
    }
    return copt_cl_check(stream, error);
}

static void retire_oldest(copt_cl_ring *ring, copt_cl_stream *stream) {
    cl_event moved = ring->chunks[ring->oldest].moved;
    const copt_window *copy = &ring->chunks[ring->oldest].copy;
    if (copt_cl_check(stream, copt_cl.WaitForEvents(1, &moved)) && copy->to_array) {
        copt_window_copy(copy);
    }
    copt_cl.ReleaseEvent(moved);
    ring->oldest = (ring->oldest + 1) % COPT_LANE_CHUNKS;
    ring->count--;
}

static cl_int enqueue_chunk(cl_command_queue queue, const copt_window *w,
                            const copt_cl_delivery *of, cl_event *moved) {
    size_t bytes = w->to - w->from;
    if (w->to_array) {
        return copt_cl.EnqueueReadBuffer(queue, of->buffer, CL_FALSE, w->from, bytes, w->window,
                                         of->after != NULL, of->after ? &of->after : NULL, moved);
    }
    copt_window_copy(w);
    return copt_cl.EnqueueWriteBuffer(queue, of->buffer, CL_FALSE, w->from, bytes, w->window, 0,
                                      NULL, moved);
}

/* Takes the next chunk off a delivery, into a ring that has room. False if nothing is left. */
static bool start_chunk(copt_cl_ring *ring, copt_cl_stream *stream, copt_cl_delivery *d) {
    if (stream->trouble || !pin(ring, stream)) {
        return false;
    }
    int number = (ring->oldest + ring->count) % COPT_LANE_CHUNKS;
    copt_window *w = &ring->chunks[number].copy;
    *w = d->rest;
    w->window = ring->memory + ((size_t)number * ring->chunk_bytes);
    w->to = w->to - w->from > ring->chunk_bytes ? w->from + ring->chunk_bytes : w->to;
    d->rest.from = w->to;
    ring->count +=
        copt_cl_check(stream, enqueue_chunk(ring->queue, w, d, &ring->chunks[number].moved));
    copt_cl.Flush(ring->queue);
    return d->rest.from < d->rest.to;
}

static void start_downloads(copt_cl_lane *lane, copt_cl_stream *stream) {
    while (lane->delivery_count > 0 && lane->down.count < COPT_LANE_CHUNKS) {
        copt_cl_delivery *d = &lane->deliveries[lane->oldest_delivery];
        if (!start_chunk(&lane->down, stream, d)) {
            if (d->after) {
                copt_cl.ReleaseEvent(d->after);
            }
            lane->oldest_delivery = (lane->oldest_delivery + 1) % COPT_LANE_DELIVERIES;
            lane->delivery_count--;
        }
    }
}

/* The ring is empty only if no delivery waits. */
static void receive_chunk(copt_cl_lane *lane, copt_cl_stream *stream) {
    retire_oldest(&lane->down, stream);
    start_downloads(lane, stream);
}

static bool has_arrival(const copt_cl_ring *ring) {
    cl_int state = CL_QUEUED;
    if (ring->count > 0) {
        copt_cl.GetEventInfo(ring->chunks[ring->oldest].moved, CL_EVENT_COMMAND_EXECUTION_STATUS,
                             sizeof state, &state, NULL);
    }
    return state <= CL_COMPLETE;
}

static void upload(copt_cl_lane *lane, copt_cl_stream *stream, copt_cl_delivery d) {
    do {
        if (has_arrival(&lane->down)) {
            receive_chunk(lane, stream);
        }
        if (lane->up.count == COPT_LANE_CHUNKS) {
            retire_oldest(&lane->up, stream);
        }
    } while (start_chunk(&lane->up, stream, &d));
}

static void download(copt_cl_lane *lane, copt_cl_stream *stream, copt_cl_delivery d) {
    while (lane->delivery_count == COPT_LANE_DELIVERIES) {
        receive_chunk(lane, stream);
    }
    if (d.after) {
        copt_cl.RetainEvent(d.after);
    }
    lane->deliveries[(lane->oldest_delivery + lane->delivery_count++) % COPT_LANE_DELIVERIES] = d;
    start_downloads(lane, stream);
}

COPT_WEAK void copt_cl_lane_move(copt_cl_lane *lane, copt_cl_stream *stream,
                                 const copt_window *part, cl_mem buffer) {
    (part->to_array ? download : upload)(lane, stream,
                                         (copt_cl_delivery){*part, buffer, stream->last});
}

COPT_WEAK cl_event copt_cl_lane_uploaded(const copt_cl_lane *lane) {
    const copt_cl_ring *up = &lane->up;
    return up->count ? up->chunks[(up->oldest + up->count - 1) % COPT_LANE_CHUNKS].moved : NULL;
}

COPT_WEAK void copt_cl_lane_finish(copt_cl_lane *lane, copt_cl_stream *stream) {
    while (lane->down.count > 0) {
        receive_chunk(lane, stream);
    }
    while (lane->up.count > 0) {
        retire_oldest(&lane->up, stream);
    }
    for (int i = 0; i < COPT_LANE_QUEUES; i++) {
        copt_cl_check(stream, copt_cl.Finish(lane->queues[i]));
    }
}
