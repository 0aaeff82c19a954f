/* A matrix product by oneDNN, in plain layouts: `method` is matmul (the primitive) or sgemm. */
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

static void serve_matmul(const gemm_job *g) {
    operand operands[] = {
        {DNNL_ARG_SRC, layout_of(2, (dnnl_dims_t){g->n, g->k}, g->transpose_b ? dnnl_ba : dnnl_ab),
         g->b},
        {DNNL_ARG_WEIGHTS,
         layout_of(2, (dnnl_dims_t){g->k, g->m}, g->transpose_a ? dnnl_ba : dnnl_ab), g->a},
        {DNNL_ARG_DST, layout_of(2, (dnnl_dims_t){g->n, g->m}, dnnl_ab), g->c},
        {0}};
    step_list list = steps_new();
    dnnl_primitive_desc_t description = NULL;
    dnnl_matmul_primitive_desc_create(&description, list.engine, operands[0].layout,
                                      operands[1].layout, NULL, operands[2].layout, NULL);
    steps_add(&list, description, operands);
    steps_serve(&list);
}

bool contestant_run(const job *j) {
    gemm_job g = gemm_job_of(j);
    if (g.f64) {
        return true; /* oneDNN has no f64 on CPUs */
    }
    if (job_says(j, "method", "sgemm")) {
        harness_serve(run_sgemm, &g);
    } else {
        serve_matmul(&g);
    }
    return true;
}
