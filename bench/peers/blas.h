/* The Fortran BLAS interface, which every BLAS exports, from a library chosen at run time. */
#pragma once

#include "bench/harness/harness.h"

#include <dlfcn.h>
#include <stdio.h>

typedef void blas_gemm(const char *transpose_a, const char *transpose_b, const int *m, const int *n,
                       const int *k, const void *alpha, const void *a, const int *lda,
                       const void *b, const int *ldb, const void *beta, void *c, const int *ldc);
typedef void blas_gemv(const char *transpose, const int *m, const int *n, const void *alpha,
                       const void *a, const int *lda, const void *x, const int *x_step,
                       const void *beta, void *y, const int *y_step);

/* NULL, with a message, if the job's `library` cannot be loaded or lacks the function. */
static inline void *blas_function(const job *j, const char *name) {
    void *library = dlopen(job_text(j, "library"), RTLD_LAZY);
    void *function = library ? dlsym(library, name) : NULL;
    if (!function) {
        fprintf(stderr, "%s\n", dlerror());
    }
    return function;
}
