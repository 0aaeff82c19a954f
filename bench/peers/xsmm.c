/* A matrix product by one libxsmm kernel, generated before the timing. */
#include "bench/peers/gemm_job.h"

#include <libxsmm.h>
#include <sys/resource.h>

typedef struct {
    libxsmm_gemmfunction kernel;
    libxsmm_gemm_param arguments;
} product;

static void run(void *context, int64_t calls) {
    const product *p = context;
    for (int64_t i = 0; i < calls; i++) {
        p->kernel(&p->arguments);
    }
}

/* The kernel transposes all of A onto the stack. */
static void lift_stack_limit(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_STACK, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_STACK, &limit);
    }
}

bool contestant_run(const job *j) {
    lift_stack_limit();
    gemm_job g = gemm_job_of(j);
    libxsmm_datatype type = g.f64 ? LIBXSMM_DATATYPE_F64 : LIBXSMM_DATATYPE_F32;
    libxsmm_gemm_shape shape =
        libxsmm_create_gemm_shape(g.m, g.n, g.k, g.lda, g.ldb, g.m, type, type, type, type);
    libxsmm_bitfield flags = LIBXSMM_GEMM_FLAG_BETA_0 |
                             (g.transpose_a ? LIBXSMM_GEMM_FLAG_TRANS_A : 0) |
                             (g.transpose_b ? LIBXSMM_GEMM_FLAG_TRANS_B : 0);
    product p = {.kernel = libxsmm_dispatch_gemm(shape, flags, LIBXSMM_GEMM_PREFETCH_NONE),
                 .arguments = {.a.primary = g.a, .b.primary = g.b, .c.primary = g.c}};
    if (p.kernel) {
        harness_serve(run, &p);
    }
    return true;
}
