/* The launches of one call on one queue, which run one after another. */
#pragma once

#include "runtime/opencl/site.h"
#include "runtime/opencl/slice.h"

typedef enum {
    COPT_CL_SOUND,
    COPT_CL_UNBUILT, /* the program does not build, or lacks the kernel */
    COPT_CL_UNFIT,   /* the device or the built kernel does not allow the work-group */
    COPT_CL_FAILED,  /* the driver refused a command */
} copt_cl_trouble;

typedef struct {
    copt_cl_site *site;
    cl_command_queue queue;
    bool is_rehearsal;  /* launches are built and checked, but not enqueued */
    bool is_portable;   /* groups are to use no kernel that is made for one kind of card */
    bool keeps_events;  /* it must, on a queue that runs out of order */
    bool is_unordered;  /* the queue */
    cl_uint wait_count; /* for the first launch */
    const cl_event *wait_list;

    cl_mem counters; /* the owner provides them if a rehearsal sets `wants_counters` */

    bool wants_counters, has_begun;
    cl_event first, last;    /* if it keeps events and has begun */
    copt_cl_trouble trouble; /* the first; no launch follows it */
    cl_int error;            /* the driver's, with COPT_CL_FAILED */
    const char *log;         /* the driver's, with COPT_CL_UNBUILT; may be NULL */
} copt_cl_stream;

/* A call for a group's entry, whose launches go to the stream. */
copt_call copt_cl_call(copt_cl_stream *stream, const int64_t *sizes, void *const *arrays,
                       cl_mem scratch) COPT_INNER(copt_cl_call);

/* Where a slice runs, and after what. */
typedef struct {
    cl_command_queue queue;
    cl_uint wait_count;
    const cl_event *wait_list;
} copt_cl_turn;

/* Enqueues a slice with the call's arguments, in the stream's order if `turn` is NULL. Its event
 * becomes the stream's last. */
void copt_cl_enqueue(copt_cl_stream *stream, const copt_call *call, const copt_cl_slice *slice,
                     const copt_cl_turn *turn) COPT_INNER(copt_cl_enqueue);

/* Makes the stream's last event one that also follows `other`. */
void copt_cl_join(copt_cl_stream *stream, cl_command_queue queue, cl_event other)
    COPT_INNER(copt_cl_join);

/* Notes any error as the stream's trouble. True while there is none. */
bool copt_cl_check(copt_cl_stream *stream, cl_int error) COPT_INNER(copt_cl_check);

/* Releases its events. */
void copt_cl_stream_end(copt_cl_stream *stream) COPT_INNER(copt_cl_stream_end);
