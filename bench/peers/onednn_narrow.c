/* A product or an NHWC convolution by oneDNN, on a `source` of u8, i8 or bf16. Bytes are scaled for
 * each column and rounded back. `weights` is plain, reordered within each call, or prepared:
 * reordered ahead of the timing. */
#include "bench/peers/onednn_steps.h"

#define SIZE(name) job_integer(j, #name)

enum { DIVISOR = 4096 };

typedef struct {
    int rank;
    dnnl_dims_t extents;
    dnnl_format_tag_t order;
} tensor;

static dnnl_memory_desc_t typed(tensor t, dnnl_data_type_t type) {
    dnnl_memory_desc_t layout = NULL;
    dnnl_memory_desc_create_with_tag(&layout, t.rank, t.extents, type, t.order);
    return layout;
}

/* The source, the weights and the result. */
static void find_tensors(const job *j, bool is_product, tensor t[3]) {
    if (is_product) {
        t[0] = (tensor){2, {SIZE(M), SIZE(K)}, dnnl_ab};
        t[1] = (tensor){2, {SIZE(K), SIZE(N)}, dnnl_ab};
        t[2] = (tensor){2, {SIZE(M), SIZE(N)}, dnnl_ab};
    } else {
        t[0] = (tensor){4, {SIZE(N), SIZE(C), SIZE(H), SIZE(W)}, dnnl_nhwc};
        t[1] = (tensor){4, {SIZE(K), SIZE(C), SIZE(R), SIZE(S)}, dnnl_hwio};
        t[2] = (tensor){4, {SIZE(N), SIZE(K), SIZE(P), SIZE(Q)}, dnnl_nhwc};
    }
}

static operand scales_of(const job *j, int64_t count) {
    float *scales = steps_buffer(count * sizeof(float));
    for (int64_t i = 0; i < count; i++) {
        scales[i] = ((const float *)j->arrays[2])[i] / DIVISOR;
    }
    return (operand){DNNL_ARG_ATTR_SCALES | DNNL_ARG_WEIGHTS,
                     layout_of(1, (dnnl_dims_t){count}, dnnl_a), scales};
}

bool contestant_run(const job *j) {
    bool is_product = job_says(j, "kernel", "matmul"), is_float = job_says(j, "source", "bf16");
    dnnl_data_type_t bytes = job_says(j, "source", "i8") ? dnnl_s8 : dnnl_u8;
    dnnl_data_type_t type = is_float ? dnnl_bf16 : bytes, weights = is_float ? dnnl_bf16 : dnnl_s8;
    tensor t[3];
    find_tensors(j, is_product, t);
    operand operands[5] = {{DNNL_ARG_SRC, typed(t[0], type), j->arrays[0]},
                           {DNNL_ARG_WEIGHTS, typed(t[1], weights), j->arrays[1]},
                           {DNNL_ARG_DST, typed(t[2], type), j->arrays[j->array_count - 1]}};
    dnnl_primitive_attr_t attributes = NULL;
    dnnl_primitive_attr_create(&attributes);
    if (!is_float) {
        dnnl_primitive_attr_set_scales_mask(attributes, DNNL_ARG_WEIGHTS, is_product ? 2 : 1);
        operands[3] = scales_of(j, t[2].extents[1]);
    }
    t[1].order = job_says(j, "weights", "plain") ? t[1].order : dnnl_format_tag_any;

    step_list list = steps_new();
    dnnl_primitive_desc_t description = NULL;
    if (is_product) {
        dnnl_matmul_primitive_desc_create(&description, list.engine, operands[0].layout,
                                          typed(t[1], weights), NULL, operands[2].layout,
                                          attributes);
    } else {
        dnnl_dims_t strides = {SIZE(STRIDE), SIZE(STRIDE)}, padding = {SIZE(PAD), SIZE(PAD)};
        dnnl_convolution_forward_primitive_desc_create(
            &description, list.engine, dnnl_forward_inference, dnnl_convolution_direct,
            operands[0].layout, typed(t[1], weights), NULL, operands[2].layout, strides,
            (dnnl_dims_t){0}, padding, padding, attributes);
    }
    steps_add(&list, description, operands);
    if (job_says(j, "weights", "prepared")) {
        steps_serve_last(&list);
    } else {
        steps_serve(&list);
    }
    return true;
}
