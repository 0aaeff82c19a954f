/* A list of oneDNN primitives with their memory, all made before the timing. */
#pragma once

#include "bench/harness/harness.h"

#include <oneapi/dnnl/dnnl.h>

enum { MAX_STEPS = 6, MAX_STEP_ARGUMENTS = 6 };

typedef struct {
    dnnl_primitive_t primitive;
    int argument_count;
    dnnl_exec_arg_t arguments[MAX_STEP_ARGUMENTS];
} step;

typedef struct {
    dnnl_engine_t engine;
    dnnl_stream_t stream;
    bool declined; /* oneDNN could not make one of the steps */
    int count;
    step steps[MAX_STEPS];
} step_list;

/* An array in its plain layout. A list of them ends in a zeroed one. */
typedef struct {
    int role; /* DNNL_ARG_SRC and the like */
    const_dnnl_memory_desc_t layout;
    void *data;
} operand;

step_list steps_new(void);

/* Adds a primitive, and a reorder for each operand that it wants in another layout. A NULL
 * `description` declines the job. */
void steps_add(step_list *list, dnnl_primitive_desc_t description, const operand *operands);

/* These two give their operands the roles. */
void steps_add_reorder(step_list *list, operand from, operand to);
void steps_add_matmul(step_list *list, operand left, operand right, operand product);

/* Memory between steps. It lasts as long as the process. */
void *steps_buffer(size_t size);

void steps_serve(step_list *list);

/* Runs all the steps once, and then serves the last alone. */
void steps_serve_last(step_list *list);

/* An f32 layout. */
dnnl_memory_desc_t layout_of(int rank, const dnnl_dims_t extents, dnnl_format_tag_t order);
