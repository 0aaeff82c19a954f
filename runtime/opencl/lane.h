/* A queue on copt's own context with a ring of pinned memory, for one call with host pointers at a
 * time. An array moves in chunks, so that the CPU copies one while the bus carries another. */
#pragma once

#include "runtime/opencl/region.h"
#include "runtime/opencl/stream.h"

enum { COPT_LANE_CHUNKS = 4 };

typedef struct copt_cl_lane {
    struct copt_cl_lane *next;
    copt_cl_site *site;
    cl_command_queue queue;
    bool shares_memory; /* the device works in the host's */
    cl_mem pinned;      /* made on first use, and mapped at `ring` */
    char *ring;
    int turn;
    struct {
        cl_event moved;   /* NULL if the chunk is free */
        copt_window copy; /* to make once it has arrived, if `to_array` */
    } chunks[COPT_LANE_CHUNKS];
} copt_cl_lane;

/* NULL if there is no such device, or it gives no queue. Lanes are kept for later calls. */
copt_cl_lane *copt_cl_lane_take(int device_index) COPT_INNER(copt_cl_lane_take);
void copt_cl_lane_leave(copt_cl_lane *lane) COPT_INNER(copt_cl_lane_leave);

/* Starts to move the bytes of `whole`, whose `window` is not used, to or from `buffer`. Its region
 * must last until copt_cl_lane_finish. */
void copt_cl_lane_move(copt_cl_lane *lane, copt_cl_stream *stream, const copt_window *whole,
                       cl_mem buffer) COPT_INNER(copt_cl_lane_move);

/* Waits for all that the lane has begun. After any trouble no more bytes reach an array. */
void copt_cl_lane_finish(copt_cl_lane *lane, copt_cl_stream *stream)
    COPT_INNER(copt_cl_lane_finish);
