/* The formulas that oneDNN has primitives for. It declines the others. */
#include "base/arena.h"
#include "bench/peers/onednn_steps.h"

#include <math.h>

#define SIZE(name) job_integer(j, #name)

static dnnl_memory_desc_t matrix(int64_t rows, int64_t columns) {
    return layout_of(2, (dnnl_dims_t){rows, columns}, dnnl_ab);
}

static void add_unary(step_list *list, dnnl_primitive_desc_t description, const job *j,
                      const_dnnl_memory_desc_t from, const_dnnl_memory_desc_t to) {
    steps_add(
        list, description,
        (operand[]){{DNNL_ARG_SRC, from, j->arrays[0]}, {DNNL_ARG_DST, to, j->arrays[1]}, {0}});
}

static void add_elementwise(step_list *list, dnnl_alg_kind_t function, float factor,
                            dnnl_memory_desc_t layout, void *from, void *to) {
    dnnl_primitive_desc_t description = NULL;
    dnnl_eltwise_forward_primitive_desc_create(&description, list->engine, dnnl_forward_inference,
                                               function, layout, layout, factor, 0, NULL);
    steps_add(list, description,
              (operand[]){{DNNL_ARG_SRC, layout, from}, {DNNL_ARG_DST, layout, to}, {0}});
}

/* Two primitives, which measure faster than the addition with GELU as a post-op. */
static void add_gelu(step_list *list, const job *j) {
    dnnl_memory_desc_t rows = matrix(SIZE(M), SIZE(N)), bias = matrix(1, SIZE(N));
    dnnl_primitive_desc_t description = NULL;
    dnnl_binary_primitive_desc_create(&description, list->engine, dnnl_binary_add, rows, bias, rows,
                                      NULL);
    steps_add(list, description,
              (operand[]){{DNNL_ARG_SRC_0, rows, j->arrays[0]},
                          {DNNL_ARG_SRC_1, bias, j->arrays[1]},
                          {DNNL_ARG_DST, rows, j->arrays[2]},
                          {0}});
    add_elementwise(list, dnnl_eltwise_gelu_tanh, 0, rows, j->arrays[2], j->arrays[2]);
}

static void add_sum(step_list *list, const job *j) {
    bool columns = SIZE(M) > 0;
    dnnl_memory_desc_t from = matrix(columns ? SIZE(M) : 1, SIZE(N));
    dnnl_memory_desc_t to = matrix(1, columns ? SIZE(N) : 1);
    dnnl_primitive_desc_t description = NULL;
    dnnl_reduction_primitive_desc_create(&description, list->engine, dnnl_reduction_sum, from, to,
                                         0, 0, NULL);
    add_unary(list, description, j, from, to);
}

static void add_row_softmax(step_list *list, dnnl_memory_desc_t rows, void *from, void *to) {
    dnnl_primitive_desc_t description = NULL;
    dnnl_softmax_forward_primitive_desc_create(&description, list->engine, dnnl_forward_inference,
                                               dnnl_softmax_accurate, rows, rows, 1, NULL);
    steps_add(list, description,
              (operand[]){{DNNL_ARG_SRC, rows, from}, {DNNL_ARG_DST, rows, to}, {0}});
}

static void add_softmax(step_list *list, const job *j) {
    add_row_softmax(list, matrix(SIZE(M), SIZE(N)), j->arrays[0], j->arrays[1]);
}

static void add_normalisation(step_list *list, const job *j) {
    bool centred = job_says(j, "kernel", "layer_norm");
    dnnl_memory_desc_t rows = matrix(SIZE(M), SIZE(N));
    dnnl_memory_desc_t vector = layout_of(1, (dnnl_dims_t){SIZE(N)}, dnnl_a);
    dnnl_primitive_desc_t description = NULL;
    dnnl_layer_normalization_forward_primitive_desc_create(
        &description, list->engine, dnnl_forward_inference, rows, rows, NULL, 1e-5F,
        dnnl_use_scale | (centred ? dnnl_use_shift : dnnl_rms_norm), NULL);
    steps_add(list, description,
              (operand[]){{DNNL_ARG_SRC, rows, j->arrays[0]},
                          {DNNL_ARG_SCALE, vector, j->arrays[1]},
                          {DNNL_ARG_DST, rows, j->arrays[j->array_count - 1]},
                          {centred ? DNNL_ARG_SHIFT : 0, vector, j->arrays[2]},
                          {0}});
}

static void add_transpose(step_list *list, const job *j) {
    dnnl_dims_t extents = {SIZE(M), SIZE(N)};
    steps_add_reorder(list, (operand){0, layout_of(2, extents, dnnl_ab), j->arrays[0]},
                      (operand){0, layout_of(2, extents, dnnl_ba), j->arrays[1]});
}

static void add_nchw_to_nhwc(step_list *list, const job *j) {
    dnnl_dims_t extents = {SIZE(N), SIZE(C), SIZE(H), SIZE(W)};
    steps_add_reorder(list, (operand){0, layout_of(4, extents, dnnl_nchw), j->arrays[0]},
                      (operand){0, layout_of(4, extents, dnnl_nhwc), j->arrays[1]});
}

typedef struct {
    dnnl_dims_t image, result, strides, padding, no_dilation;
} window;

static window window_of(const job *j) {
    return (window){.image = {SIZE(N), SIZE(C), SIZE(H), SIZE(W)},
                    .result = {SIZE(N), SIZE(K) ? SIZE(K) : SIZE(C), SIZE(P), SIZE(Q)},
                    .strides = {SIZE(STRIDE), SIZE(STRIDE)},
                    .padding = {SIZE(PAD), SIZE(PAD)}};
}

/* `free` names what oneDNN may lay out as it likes, at the price of reorders: nothing, filters or
 * everything. */
static void add_convolution(step_list *list, const job *j) {
    window w = window_of(j);
    bool planar = job_says(j, "kernel", "conv2d_nchw"), depthwise = SIZE(K) == 0;
    dnnl_dims_t full = {SIZE(K), SIZE(C), SIZE(R), SIZE(S)};
    dnnl_dims_t grouped = {SIZE(C), 1, 1, SIZE(R), SIZE(S)};
    dnnl_format_tag_t order = planar ? dnnl_nchw : dnnl_nhwc;
    dnnl_format_tag_t filter_order = depthwise ? dnnl_hwigo : planar ? dnnl_oihw : dnnl_hwio;
    const dnnl_dim_t *filters = depthwise ? grouped : full;
    int filter_rank = depthwise ? 5 : 4;

    dnnl_format_tag_t inner = job_says(j, "free", "everything") ? dnnl_format_tag_any : order;
    dnnl_format_tag_t inner_filters =
        job_says(j, "free", "nothing") ? filter_order : dnnl_format_tag_any;
    dnnl_primitive_desc_t description = NULL;
    dnnl_convolution_forward_primitive_desc_create(
        &description, list->engine, dnnl_forward_inference, dnnl_convolution_direct,
        layout_of(4, w.image, inner), layout_of(filter_rank, filters, inner_filters), NULL,
        layout_of(4, w.result, inner), w.strides, w.no_dilation, w.padding, w.padding, NULL);
    steps_add(
        list, description,
        (operand[]){{DNNL_ARG_SRC, layout_of(4, w.image, order), j->arrays[0]},
                    {DNNL_ARG_WEIGHTS, layout_of(filter_rank, filters, filter_order), j->arrays[1]},
                    {DNNL_ARG_DST, layout_of(4, w.result, order), j->arrays[2]},
                    {0}});
}

static void add_max_pool(step_list *list, const job *j) {
    window w = window_of(j);
    dnnl_memory_desc_t from = layout_of(4, w.image, dnnl_nhwc);
    dnnl_memory_desc_t to = layout_of(4, w.result, dnnl_nhwc);
    dnnl_primitive_desc_t description = NULL;
    dnnl_pooling_forward_primitive_desc_create(
        &description, list->engine, dnnl_forward_inference, dnnl_pooling_max, from, to, w.strides,
        (dnnl_dims_t){SIZE(R), SIZE(S)}, w.no_dilation, w.padding, w.padding, NULL);
    add_unary(list, description, j, from, to);
}

static void add_attention(step_list *list, const job *j) {
    int64_t H = SIZE(H), T = SIZE(T), D = SIZE(D);
    dnnl_memory_desc_t tokens = layout_of(3, (dnnl_dims_t){H, T, D}, dnnl_abc);
    dnnl_memory_desc_t keys = layout_of(3, (dnnl_dims_t){H, D, T}, dnnl_acb);
    dnnl_memory_desc_t square = layout_of(3, (dnnl_dims_t){H, T, T}, dnnl_abc);
    float *scaled = steps_buffer(H * T * D * sizeof(float));
    float *scores = steps_buffer(H * T * T * sizeof(float));

    add_elementwise(list, dnnl_eltwise_linear, 1 / sqrtf((float)D), tokens, j->arrays[0], scaled);
    steps_add_matmul(list, (operand){0, tokens, scaled}, (operand){0, keys, j->arrays[1]},
                     (operand){0, square, scores});
    add_row_softmax(list, matrix(H * T, T), scores, scores);
    steps_add_matmul(list, (operand){0, square, scores}, (operand){0, tokens, j->arrays[2]},
                     (operand){0, tokens, j->arrays[3]});
}

static const struct {
    const char *kernel;
    void (*add)(step_list *list, const job *j);
} formulas[] = {
    {"gelu", add_gelu},
    {"sum", add_sum},
    {"column_sum", add_sum},
    {"softmax", add_softmax},
    {"layer_norm", add_normalisation},
    {"rms_norm", add_normalisation},
    {"transpose", add_transpose},
    {"nchw_to_nhwc", add_nchw_to_nhwc},
    {"conv2d_nchw", add_convolution},
    {"conv2d_nhwc", add_convolution},
    {"depthwise", add_convolution},
    {"max_pool", add_max_pool},
    {"attention", add_attention},
};

bool contestant_run(const job *j) {
    step_list list = steps_new();
    for (int i = 0; i < COUNT_OF(formulas); i++) {
        if (job_says(j, "kernel", formulas[i].kernel)) {
            formulas[i].add(&list, j);
        }
    }
    steps_serve(&list);
    return true;
}
