/* How a driver runs a variant on an OpenCL device. gen/package/device.c spells the same. */
#pragma once

#include "runtime/call.h"
#include "runtime/linkage.h"

enum { COPT_BY_VALUE = 1, COPT_READ = 2, COPT_WRITTEN = 4, COPT_PACKED = 8 };

/* Where the elements start in a packed buffer. It suits every device's rule for sub-buffers. A
 * host pointer has been moved there already. */
enum { COPT_PACKED_START = 1024 };

/* An input, an output, or a slot for temporaries. */
typedef struct {
    void *data; /* a scalar's address, a host pointer or a cl_mem */
    int use;    /* 0 for a slot. An output that is written only in part counts as read */
    int element_bytes, rank;
    const int64_t *extents, *strides; /* a slot has one dimension, of bytes */
} copt_operand;

typedef struct {
    copt_entry entry;
    copt_scratch_size scratch_size; /* may be NULL */
    int array_count;
    const int *operands; /* for each of the group's arrays */
} copt_step;

/* The sizes have passed the kernel's requirements. */
typedef struct {
    const int64_t *sizes;
    int operand_count, step_count;
    const copt_operand *operands;
    const copt_step *steps;
} copt_device_work;

typedef enum {
    COPT_ORDER_QUEUE,   /* as NAME_cl: the data are `cl_mem`s */
    COPT_ORDER_HOST,    /* they are host pointers, and the work goes to the device of that index */
    COPT_ORDER_INQUIRY, /* whether that would be refused; nothing runs */
} copt_order_kind;

typedef struct {
    int kind, device_index;
    void *queue;
    uint32_t wait_count;
    const void *wait_list;
    void *event;
} copt_device_order;

/* Gives a status. After any but COPT_ERROR_DEVICE, no output has been touched. */
int copt_device_run(const copt_device_work *work, const copt_device_order *order)
    COPT_INNER(copt_device_run);

/* The device that a library was tuned on. */
typedef struct {
    int index; /* negative for the first GPU, else the first device */
    int is_gpu, compute_units;
} copt_device_wish;

typedef enum { COPT_ON_CPU, COPT_ON_DEVICE, COPT_ON_DEVICE_ONLY } copt_side;

/* Where a call with host pointers runs, by COPT_DEVICE or else by whether the device `pays`, as it
 * was measured to. It opens OpenCL only if it must. `*index` is negative for a forced device that
 * is missing. */
int copt_device_choose(const copt_device_wish *wish, int pays, int *index)
    COPT_INNER(copt_device_choose);
