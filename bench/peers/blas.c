/* A matrix product by a BLAS: `method` is gemm, gemv or MKL's jit. */
#include "bench/peers/blas.h"
#include "bench/peers/gemm_job.h"

typedef void mkl_kernel(void *jitter, void *a, void *b, void *c);

typedef struct {
    gemm_job g;
    const void *one, *zero;
    const void *bias; /* if given, a second pass adds it and applies ReLU */
    blas_gemm *gemm;
    blas_gemv *gemv;
    mkl_kernel *kernel;
    void *jitter;
} product;

static const char *letter(bool transpose) {
    return transpose ? "T" : "N";
}

static void add_bias_and_rectify(const gemm_job *g, const void *bias) {
    for (int64_t column = 0; column < g->n; column++) {
        float *singles = (float *)g->c + column * g->m;
        double *doubles = (double *)g->c + column * g->m;
        for (int i = 0; !g->f64 && i < g->m; i++) {
            float value = singles[i] + ((const float *)bias)[i];
            singles[i] = value > 0 ? value : 0;
        }
        for (int i = 0; g->f64 && i < g->m; i++) {
            double value = doubles[i] + ((const double *)bias)[i];
            doubles[i] = value > 0 ? value : 0;
        }
    }
}

static void run_gemm(void *context, int64_t calls) {
    const product *p = context;
    const gemm_job *g = &p->g;
    for (int64_t i = 0; i < calls; i++) {
        p->gemm(letter(g->transpose_a), letter(g->transpose_b), &g->m, &g->n, &g->k, p->one, g->a,
                &g->lda, g->b, &g->ldb, p->zero, g->c, &g->m);
        if (p->bias) {
            add_bias_and_rectify(g, p->bias);
        }
    }
}

static void run_gemv(void *context, int64_t calls) {
    const product *p = context;
    const gemm_job *g = &p->g;
    /* A single row of results is the transpose of B times the row of A. */
    bool column = g->n == 1;
    bool transpose = column ? g->transpose_a : !g->transpose_b;
    int length = column ? g->m : g->n;
    int rows = transpose ? g->k : length, columns = transpose ? length : g->k, step = 1;
    for (int64_t i = 0; i < calls; i++) {
        p->gemv(letter(transpose), &rows, &columns, p->one, column ? g->a : g->b, &rows,
                column ? g->b : g->a, &step, p->zero, g->c, &step);
    }
}

static void run_jit(void *context, int64_t calls) {
    const product *p = context;
    for (int64_t i = 0; i < calls; i++) {
        p->kernel(p->jitter, p->g.a, p->g.b, p->g.c);
    }
}

/* Leaves `kernel` NULL where MKL would only call its ordinary gemm. */
static void make_jit_kernel(const job *j, product *p) {
    enum { COLUMN_MAJOR = 102, NO_TRANSPOSE = 111 };
    const gemm_job *g = &p->g;
    void *create =
        blas_function(j, g->f64 ? "mkl_cblas_jit_create_dgemm" : "mkl_cblas_jit_create_sgemm");
    mkl_kernel *(*get)(void *) =
        blas_function(j, g->f64 ? "mkl_jit_get_dgemm_ptr" : "mkl_jit_get_sgemm_ptr");
    if (!create || !get) {
        return;
    }
#define CREATE(real)                                                                               \
    ((int (*)(void **, int, int, int, int, int, int, real, int, int, real, int))create)(           \
        &p->jitter, COLUMN_MAJOR, NO_TRANSPOSE + g->transpose_a, NO_TRANSPOSE + g->transpose_b,    \
        g->m, g->n, g->k, 1, g->lda, g->ldb, 0, g->m)
    if ((g->f64 ? CREATE(double) : CREATE(float)) == 0) {
        p->kernel = get(p->jitter);
    }
}

bool contestant_run(const job *j) {
    static const float singles[] = {0, 1};
    static const double doubles[] = {0, 1};
    product p = {.g = gemm_job_of(j), .bias = j->array_count > 3 ? j->arrays[2] : NULL};
    p.zero = p.g.f64 ? (const void *)&doubles[0] : &singles[0];
    p.one = p.g.f64 ? (const void *)&doubles[1] : &singles[1];
    p.gemm = blas_function(j, p.g.f64 ? "dgemm_" : "sgemm_");
    if (!p.gemm) {
        return false;
    }
    if (job_says(j, "method", "jit")) {
        make_jit_kernel(j, &p);
    } else if (job_says(j, "method", "gemv")) {
        p.gemv = blas_function(j, p.g.f64 ? "dgemv_" : "sgemv_");
    } else {
        harness_serve(run_gemm, &p);
    }
    if (p.kernel || p.gemv) {
        harness_serve(p.kernel ? run_jit : run_gemv, &p);
    }
    return true;
}
