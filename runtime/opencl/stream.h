/* The launches of one call on one queue, which run one after another. */
#pragma once

#include "runtime/opencl/site.h"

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
    bool keeps_events;  /* it must, on a queue that runs out of order */
    bool is_unordered;  /* the queue */
    cl_uint wait_count; /* for the first launch */
    const cl_event *wait_list;

    bool has_begun;
    cl_event first, last;    /* if it keeps events and has begun */
    copt_cl_trouble trouble; /* the first; no launch follows it */
    cl_int error;            /* the driver's, with COPT_CL_FAILED */
    const char *log;         /* the driver's, with COPT_CL_UNBUILT; may be NULL */
} copt_cl_stream;

/* A call for a group's entry, whose launches go to the stream. */
copt_call copt_cl_call(copt_cl_stream *stream, const int64_t *sizes, void *const *arrays,
                       cl_mem scratch) COPT_INNER(copt_cl_call);

/* Notes any error as the stream's trouble. True while there is none. */
bool copt_cl_check(copt_cl_stream *stream, cl_int error) COPT_INNER(copt_cl_check);

/* Releases its events. */
void copt_cl_stream_end(copt_cl_stream *stream) COPT_INNER(copt_cl_stream_end);
