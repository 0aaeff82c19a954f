/* The parts of the drop-in BLAS that do not depend on the type: flags, checks and error reports. */
#pragma once

#include "runtime/linkage.h"

#include <stdbool.h>

enum { CBLAS_ROW_MAJOR = 101, CBLAS_COLUMN_MAJOR = 102, CBLAS_NO_TRANSPOSE = 111 };

/* A transpose flag is 0 or 1, or -1 if it is invalid. */
static inline int transpose_of_letter(char letter) {
    int upper = letter & ~('a' - 'A');
    return upper == 'N' ? 0 : upper == 'T' || upper == 'C' ? 1 : -1;
}

static inline int transpose_of_enum(int value) {
    return value < CBLAS_NO_TRANSPOSE || value > CBLAS_NO_TRANSPOSE + 2
               ? -1
               : value != CBLAS_NO_TRANSPOSE;
}

/* Column-major problems. */
typedef struct {
    int transpose_a, transpose_b, m, n, k, lda, ldb, ldc;
} gemm_shape;

typedef struct {
    int transpose, m, n, lda, x_step, y_step;
} gemv_shape;

static inline bool is_too_short(int leading, int rows) {
    return leading < rows || leading < 1;
}

/* Each gives the Fortran position of the first invalid argument, or 0. */
static inline int gemm_fault(const gemm_shape *s) {
    return s->transpose_a < 0                                   ? 1
           : s->transpose_b < 0                                 ? 2
           : s->m < 0                                           ? 3
           : s->n < 0                                           ? 4
           : s->k < 0                                           ? 5
           : is_too_short(s->lda, s->transpose_a ? s->k : s->m) ? 8
           : is_too_short(s->ldb, s->transpose_b ? s->n : s->k) ? 10
           : is_too_short(s->ldc, s->m)                         ? 13
                                                                : 0;
}

static inline int gemv_fault(const gemv_shape *s) {
    return s->transpose < 0             ? 1
           : s->m < 0                   ? 2
           : s->n < 0                   ? 3
           : is_too_short(s->lda, s->m) ? 6
           : s->x_step == 0             ? 8
           : s->y_step == 0             ? 11
                                        : 0;
}

/* Tell the program's xerbla or cblas_xerbla, or else stderr. `routine` is such as "DGEMM " or
 * "cblas_dgemm". `fault` is of the column-major problem that a CBLAS call stands for. */
void copt_blas_report(const char *routine, int fault) COPT_INNER(copt_blas_report);
void copt_cblas_report(const char *routine, int layout, int fault) COPT_INNER(copt_cblas_report);
