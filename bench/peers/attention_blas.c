/* Attention as two BLAS products with a softmax between, the heads shared among threads. */
#include "bench/peers/blas.h"
#include "bench/peers/loops_rows.h"

#include <stdlib.h>

typedef struct {
    blas_gemm *gemm;
    int heads, tokens, features;
    const float *Q, *K, *V;
    float *Y;
} attention;

/* BLAS is column-major, so each product is that of the transposes, in the other order. */
static void attend(const attention *a, int head, float *scores, float *weights) {
    const int *T = &a->tokens, *D = &a->features;
    const float one = 1, zero = 0, scale = 1 / sqrtf((float)*D);
    int64_t start = (int64_t)head * *T * *D;
    a->gemm("T", "N", T, T, D, &scale, a->K + start, D, a->Q + start, D, &zero, scores, T);
    FOR (i, *T) {
        row_softmax(*T, scores + i * *T, weights + i * *T);
    }
    a->gemm("N", "N", D, T, T, &one, a->V + start, D, weights, T, &zero, a->Y + start, D);
}

static void run(void *context, int64_t calls) {
    const attention *a = context;
    static _Thread_local float *scratch;
    int64_t square = (int64_t)a->tokens * a->tokens;
    FOR (call, calls) {
#pragma omp parallel for
        for (int head = 0; head < a->heads; head++) {
            scratch = scratch ? scratch : aligned_alloc(64, 2 * square * sizeof *scratch);
            attend(a, head, scratch, scratch + square);
        }
    }
}

bool contestant_run(const job *j) {
    attention a = {.gemm = blas_function(j, "sgemm_"),
                   .heads = (int)job_integer(j, "H"),
                   .tokens = (int)job_integer(j, "T"),
                   .features = (int)job_integer(j, "D"),
                   .Q = j->arrays[0],
                   .K = j->arrays[1],
                   .V = j->arrays[2],
                   .Y = j->arrays[3]};
    if (a.gemm) {
        harness_serve(run, &a);
    }
    return a.gemm != NULL;
}
