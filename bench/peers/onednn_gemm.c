/* A matrix product by oneDNN. `method` is sgemm, matmul (the primitive), or reordered: the
 * primitive on weights that were put in its own layout ahead of the timing. */
#include "bench/peers/gemm_job.h"
#include "bench/peers/onednn_steps.h"

/* oneDNN is row-major, so it computes the transpose of C from those of B and A. */
static void run_sgemm(void *context, int64_t calls) {
    const gemm_job *g = context;
    for (int64_t i = 0; i < calls; i++) {
        dnnl_sgemm(g->transpose_b ? 'T' : 'N', g->transpose_a ? 'T' : 'N', g->n, g->m, g->k, 1,
                   g->b, g->ldb, g->a, g->lda, 0, g->c, g->m);
    }
}

static operand matrix(void *data, int rows, int columns, bool transposed) {
    dnnl_dims_t extents = {rows, columns};
    return (operand){.layout = layout_of(2, extents, transposed ? dnnl_ba : dnnl_ab), .data = data};
}

static void serve_matmul(const gemm_job *g) {
    step_list list = steps_new();
    steps_add_matmul(&list, matrix(g->b, g->n, g->k, g->transpose_b),
                     matrix(g->a, g->k, g->m, g->transpose_a), matrix(g->c, g->n, g->m, false));
    steps_serve(&list);
}

static void serve_reordered(const gemm_job *g) {
    step_list list = steps_new();
    operand operands[] = {matrix(g->b, g->n, g->k, g->transpose_b),
                          matrix(g->a, g->k, g->m, g->transpose_a),
                          matrix(g->c, g->n, g->m, false),
                          {0}};
    operands[0].role = DNNL_ARG_SRC;
    operands[1].role = DNNL_ARG_WEIGHTS;
    operands[2].role = DNNL_ARG_DST;
    dnnl_primitive_desc_t description = NULL;
    dnnl_matmul_primitive_desc_create(&description, list.engine, operands[0].layout,
                                      layout_of(2, (dnnl_dims_t){g->k, g->m}, dnnl_format_tag_any),
                                      NULL, operands[2].layout, NULL);
    steps_add(&list, description, operands);
    steps_serve_last(&list);
}

bool contestant_run(const job *j) {
    gemm_job g = gemm_job_of(j);
    if (g.f64) {
        return true; /* oneDNN has no f64 on CPUs */
    }
    if (job_says(j, "method", "sgemm")) {
        harness_serve(run_sgemm, &g);
    } else if (job_says(j, "method", "reordered")) {
        serve_reordered(&g);
    } else {
        serve_matmul(&g);
    }
    return true;
}
