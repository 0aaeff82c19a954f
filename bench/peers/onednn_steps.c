#include "bench/peers/onednn_steps.h"

#include <stdlib.h>

step_list steps_new(void) {
    step_list list = {0};
    list.declined =
        dnnl_engine_create(&list.engine, dnnl_cpu, 0) != dnnl_success ||
        dnnl_stream_create(&list.stream, list.engine, dnnl_stream_default_flags) != dnnl_success;
    return list;
}

dnnl_memory_desc_t layout_of(int rank, const dnnl_dims_t extents, dnnl_format_tag_t order) {
    dnnl_memory_desc_t layout = NULL;
    dnnl_memory_desc_create_with_tag(&layout, rank, extents, dnnl_f32, order);
    return layout;
}

static void append(step_list *list, dnnl_primitive_desc_t description, const operand *operands) {
    if (list->declined || !description || list->count == MAX_STEPS) {
        list->declined = true;
        return;
    }
    step *added = &list->steps[list->count++];
    list->declined = dnnl_primitive_create(&added->primitive, description) != dnnl_success;
    for (const operand *o = operands; o->role; o++) {
        dnnl_exec_arg_t *argument = &added->arguments[added->argument_count++];
        argument->arg = o->role;
        dnnl_memory_create(&argument->memory, o->layout, list->engine, o->data);
    }
}

void steps_add_reorder(step_list *list, operand from, operand to) {
    dnnl_primitive_desc_t description = NULL;
    dnnl_reorder_primitive_desc_create(&description, from.layout, list->engine, to.layout,
                                       list->engine, NULL);
    from.role = DNNL_ARG_FROM;
    to.role = DNNL_ARG_TO;
    append(list, description, (operand[]){from, to, {0}});
}

void steps_add_matmul(step_list *list, operand left, operand right, operand product) {
    dnnl_primitive_desc_t description = NULL;
    dnnl_matmul_primitive_desc_create(&description, list->engine, left.layout, right.layout, NULL,
                                      product.layout, NULL);
    left.role = DNNL_ARG_SRC;
    right.role = DNNL_ARG_WEIGHTS;
    product.role = DNNL_ARG_DST;
    append(list, description, (operand[]){left, right, product, {0}});
}

void *steps_buffer(size_t size) {
    enum { PAGE = 4096 };
    return aligned_alloc(PAGE, (size / PAGE + 1) * PAGE);
}

static operand as_wanted(dnnl_primitive_desc_t description, operand plain) {
    const_dnnl_memory_desc_t wanted =
        dnnl_primitive_desc_query_md(description, dnnl_query_exec_arg_md, plain.role);
    if (plain.role & DNNL_ARG_ATTR_SCALES || dnnl_memory_desc_equal(wanted, plain.layout)) {
        return plain;
    }
    return (operand){plain.role, wanted, steps_buffer(dnnl_memory_desc_get_size(wanted))};
}

void steps_add(step_list *list, dnnl_primitive_desc_t description, const operand *operands) {
    operand inner[MAX_STEP_ARGUMENTS + 1] = {0};
    for (int i = 0; description && operands[i].role; i++) {
        inner[i] = as_wanted(description, operands[i]);
        if (inner[i].data != operands[i].data && inner[i].role != DNNL_ARG_DST) {
            steps_add_reorder(list, operands[i], inner[i]);
        }
    }
    append(list, description, inner);
    for (int i = 0; inner[i].role; i++) {
        if (inner[i].data != operands[i].data && inner[i].role == DNNL_ARG_DST) {
            steps_add_reorder(list, inner[i], operands[i]);
        }
    }
}

static void run(void *context, int64_t calls) {
    const step_list *list = context;
    for (int64_t call = 0; call < calls; call++) {
        for (const step *s = list->steps; s < list->steps + list->count; s++) {
            dnnl_primitive_execute(s->primitive, list->stream, s->argument_count, s->arguments);
        }
        dnnl_stream_wait(list->stream);
    }
}

void steps_serve(step_list *list) {
    if (!list->declined && list->count > 0) {
        harness_serve(run, list);
    }
}

void steps_serve_last(step_list *list) {
    if (!list->declined && list->count > 1) {
        run(list, 1);
        list->steps[0] = list->steps[list->count - 1];
        list->count = 1;
    }
    steps_serve(list);
}
