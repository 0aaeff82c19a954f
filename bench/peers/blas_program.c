/* An ordinary user of the BLAS: linked with -lblas, and unaware of what is preloaded. */
#include "bench/peers/blas.h"
#include "bench/peers/gemm_job.h"

blas_gemm sgemm_, dgemm_;
blas_gemv sgemv_, dgemv_;

static void multiply(void *context, int64_t calls) {
    static const float singles[] = {0, 1};
    static const double doubles[] = {0, 1};
    const gemm_job *g = context;
    const void *zero = g->f64 ? (const void *)&doubles[0] : &singles[0];
    const void *one = g->f64 ? (const void *)&doubles[1] : &singles[1];
    const char *of_a = g->transpose_a ? "T" : "N", *of_b = g->transpose_b ? "T" : "N";
    const int step = 1, columns = g->transpose_a ? g->m : g->k;
    for (int64_t i = 0; i < calls; i++) {
        if (g->n == 1) {
            (g->f64 ? dgemv_ : sgemv_)(of_a, &g->lda, &columns, one, g->a, &g->lda, g->b, &step,
                                       zero, g->c, &step);
        } else {
            (g->f64 ? dgemm_ : sgemm_)(of_a, of_b, &g->m, &g->n, &g->k, one, g->a, &g->lda, g->b,
                                       &g->ldb, zero, g->c, &g->m);
        }
    }
}

bool contestant_run(const job *j) {
    gemm_job g = gemm_job_of(j);
    harness_serve(multiply, &g);
    return true;
}
