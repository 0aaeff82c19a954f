/* Queues on copt's own context with rings of pinned memory, for one call with host pointers at a
 * time. An array moves in chunks, so that the CPU copies one while the bus carries another. */
#pragma once

#include "runtime/opencl/region.h"
#include "runtime/opencl/stream.h"

enum { COPT_LANE_QUEUES = 4, COPT_LANE_CHUNKS = 4, COPT_LANE_DELIVERIES = 64 };

/* The chunks that are on their way in one direction. */
typedef struct {
    cl_command_queue queue;
    cl_mem pinned; /* made on first use, and mapped at `memory` */
    char *memory;
    size_t bytes, chunk_bytes; /* of `pinned`, and of this call's chunks */
    int oldest, count;
    struct {
        cl_event moved;
        copt_window copy; /* to make once it has arrived, if `to_array` */
    } chunks[COPT_LANE_CHUNKS];
} copt_cl_ring;

/* A download, or the rest of one, that waits for room in the ring. */
typedef struct {
    copt_window rest;
    cl_mem buffer;
    cl_event after; /* or NULL */
} copt_cl_delivery;

typedef struct copt_cl_lane {
    struct copt_cl_lane *next;
    copt_cl_site *site;
    cl_command_queue queues[COPT_LANE_QUEUES]; /* two for kernels, then one for each ring */
    bool shares_memory;                        /* the device works in the host's */
    int64_t compute_units;
    copt_cl_ring up, down;
    int oldest_delivery, delivery_count;
    copt_cl_delivery deliveries[COPT_LANE_DELIVERIES];
} copt_cl_lane;

/* NULL if there is no such device, or it gives no queues. Lanes are kept for later calls. */
copt_cl_lane *copt_cl_lane_take(int device_index) COPT_INNER(copt_cl_lane_take);
void copt_cl_lane_leave(copt_cl_lane *lane) COPT_INNER(copt_cl_lane_leave);

/* transfer.c. Begins a call that moves so many bytes, which sets the size of its chunks. */
void copt_cl_lane_begin(copt_cl_lane *lane, size_t bytes) COPT_INNER(copt_cl_lane_begin);

/* Starts to move the bytes of `part`, whose `window` is not used, to or from `buffer`. A download
 * follows the stream's last event. The region must last until copt_cl_lane_finish. */
void copt_cl_lane_move(copt_cl_lane *lane, copt_cl_stream *stream, const copt_window *part,
                       cl_mem buffer) COPT_INNER(copt_cl_lane_move);

/* The end of all uploads so far, or NULL. It lasts until the next move. */
cl_event copt_cl_lane_uploaded(const copt_cl_lane *lane) COPT_INNER(copt_cl_lane_uploaded);

/* Waits for all that the lane has begun. After any trouble no more bytes reach an array. */
void copt_cl_lane_finish(copt_cl_lane *lane, copt_cl_stream *stream)
    COPT_INNER(copt_cl_lane_finish);
