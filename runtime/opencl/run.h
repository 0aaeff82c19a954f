/* One call's work on a device, whichever way its arrays get there. */
#pragma once

#include "runtime/opencl/region.h"
#include "runtime/opencl/stream.h"

/* Kernels may count on it. A driver's own buffers are aligned further still. */
enum { COPT_BUFFER_ALIGNMENT = 16 };

typedef struct {
    copt_region region;
    cl_mem buffer;        /* NULL if the operand is empty or goes by value */
    copt_cl_block *block; /* if the buffer is the pool's */
    cl_mem view;          /* if it is a part of the caller's packed buffer */
    size_t sent, fetched; /* bytes that are on their way from and to the host */
} copt_cl_place;

typedef struct {
    const copt_device_work *work;
    copt_cl_stream stream;
    int place_count;
    copt_cl_place *places; /* for each operand, then for the groups' scratch and counters */
} copt_cl_run;

/* Measures the places, and builds and checks every launch. Gives a status. */
int copt_cl_rehearse(copt_cl_run *run) COPT_INNER(copt_cl_rehearse);

/* Lends a buffer of the pool to each place that needs one and has none. */
bool copt_cl_furnish(copt_cl_run *run) COPT_INNER(copt_cl_furnish);

/* The call of a step's entry. It fills and keeps `arrays`, which has room for the step's. */
copt_call copt_cl_step_call(copt_cl_run *run, const copt_step *step, void **arrays)
    COPT_INNER(copt_cl_step_call);

/* Enqueues the groups. True if the stream is sound. */
bool copt_cl_perform(copt_cl_run *run) COPT_INNER(copt_cl_perform);

/* Gives back what was lent, which is in use until the stream's last event. */
void copt_cl_conclude(copt_cl_run *run) COPT_INNER(copt_cl_conclude);

/* queue.c and host.c: copt_device_run for the two kinds of order. */
int copt_cl_run_on_queue(copt_cl_run *run, const copt_device_order *order)
    COPT_INNER(copt_cl_run_on_queue);
int copt_cl_run_from_host(copt_cl_run *run, const copt_device_order *order)
    COPT_INNER(copt_cl_run_from_host);
