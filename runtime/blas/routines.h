/* gemm and gemv for one type, on the kernels of specs/blas. The including file defines `real`,
 * the macro NAMED(before, after) that puts the type's letter in a name, and LETTER and CAPITAL. */
#include "runtime/blas/arguments.h"

#include <stdint.h>

typedef int gemm_kernel(int64_t m, int64_t n, int64_t k, int64_t lda, int64_t ldb, int64_t ldc,
                        real alpha, const real *a, const real *b, real beta, real *c);
typedef int gemv_kernel(int64_t m, int64_t n, int64_t lda, real alpha, const real *a, const real *x,
                        real beta, real *y);

gemm_kernel NAMED(blas_, gemm_nn), NAMED(blas_, gemm_nt), NAMED(blas_, gemm_tn),
    NAMED(blas_, gemm_tt);
gemv_kernel NAMED(blas_, gemv_n), NAMED(blas_, gemv_t);

#define INLINE static inline __attribute__((always_inline))

/* The elements of a vector that are copied at a time, to the stack. */
enum { PIECE = 1024 };

static void scale(int64_t count, real beta, real *y, int64_t step) {
    for (int64_t i = 0; beta != 1 && i < count; i++) {
        y[i * step] = beta == 0 ? 0 : beta * y[i * step];
    }
}

/* A kernel fails, with nothing written, only for want of memory or of a device. BLAS cannot. */
__attribute__((cold, noinline)) static void gemm_in_loops(gemm_shape s, real alpha, const real *a,
                                                          const real *b, real beta, real *c) {
    for (int64_t j = 0; j < s.n; j++, c += s.ldc) {
        scale(s.m, beta, c, 1);
        for (int64_t p = 0; alpha != 0 && p < s.k; p++) {
            real factor = alpha * b[s.transpose_b ? (p * s.ldb) + j : (j * s.ldb) + p];
            for (int64_t i = 0; i < s.m; i++) {
                c[i] += factor * a[s.transpose_a ? (i * s.lda) + p : (p * s.lda) + i];
            }
        }
    }
}

INLINE int gemm(gemm_shape s, real alpha, const real *a, const real *b, real beta, real *c) {
    static gemm_kernel *const kernels[2][2] = {{NAMED(blas_, gemm_nn), NAMED(blas_, gemm_nt)},
                                               {NAMED(blas_, gemm_tn), NAMED(blas_, gemm_tt)}};
    int fault = gemm_fault(&s);
    if (fault || s.m == 0 || s.n == 0) {
        return fault;
    }
    if (alpha == 0 || s.k == 0) {
        for (int64_t j = 0; j < s.n; j++) {
            scale(s.m, beta, c + (j * s.ldc), 1);
        }
    } else if (kernels[s.transpose_a][s.transpose_b](s.m, s.n, s.k, s.lda, s.ldb, s.ldc, alpha, a,
                                                     b, beta, c) != 0) {
        gemm_in_loops(s, alpha, a, b, beta, c);
    }
    return 0;
}

/* y has `rows` elements and x has `depth`, both without gaps. */
INLINE void gemv_dense(const gemv_shape *s, int rows, int depth, real alpha, const real *a,
                       const real *x, real beta, real *y) {
    if (s->transpose ? NAMED(blas_, gemv_t)(depth, rows, s->lda, alpha, a, x, beta, y)
                     : NAMED(blas_, gemv_n)(rows, depth, s->lda, alpha, a, x, beta, y)) {
        gemm_shape product = {s->transpose, 0, rows, 1, depth, s->lda, depth, rows};
        gemm_in_loops(product, alpha, a, x, beta, y);
    }
}

static real *copy(int64_t count, const real *from, int64_t from_step, real *to, int64_t to_step) {
    for (int64_t i = 0; i < count; i++) {
        to[i * to_step] = from[i * from_step];
    }
    return to;
}

static int piece_length(int64_t left, int step) {
    return (int)(step == 1 || left < PIECE ? left : PIECE);
}

/* x and y point to their first elements, which under a negative step lie last. */
__attribute__((noinline)) static void gemv_in_pieces(gemv_shape s, int rows, int depth, real alpha,
                                                     const real *a, const real *x, real beta,
                                                     real *y) {
    real x_copy[PIECE], y_copy[PIECE];
    for (int64_t i = 0; i < rows; i += piece_length(rows - i, s.y_step)) {
        int height = piece_length(rows - i, s.y_step);
        real *out = s.y_step == 1 ? y : copy(height, y + (i * s.y_step), s.y_step, y_copy, 1);
        for (int64_t p = 0; p < depth; p += piece_length(depth - p, s.x_step)) {
            int length = piece_length(depth - p, s.x_step);
            const real *in =
                s.x_step == 1 ? x : copy(length, x + (p * s.x_step), s.x_step, x_copy, 1);
            const real *block = a + (s.transpose ? (i * s.lda) + p : (p * s.lda) + i);
            gemv_dense(&s, height, length, alpha, block, in, p == 0 ? beta : 1, out);
        }
        if (s.y_step != 1) {
            copy(height, y_copy, 1, y + (i * s.y_step), s.y_step);
        }
    }
}

INLINE int gemv(gemv_shape s, real alpha, const real *a, const real *x, real beta, real *y) {
    int fault = gemv_fault(&s);
    if (fault || s.m == 0 || s.n == 0) {
        return fault;
    }
    int rows = s.transpose ? s.n : s.m;
    int depth = s.transpose ? s.m : s.n;
    y -= s.y_step < 0 ? (int64_t)(rows - 1) * s.y_step : 0;
    if (alpha == 0) {
        scale(rows, beta, y, s.y_step);
    } else if (s.x_step == 1 && s.y_step == 1) {
        gemv_dense(&s, rows, depth, alpha, a, x, beta, y);
    } else {
        x -= s.x_step < 0 ? (int64_t)(depth - 1) * s.x_step : 0;
        gemv_in_pieces(s, rows, depth, alpha, a, x, beta, y);
    }
    return 0;
}

/* Fortran also passes the lengths of the flags, which C callers often leave out. */
void NAMED(, gemm_)(const char *transpose_a, const char *transpose_b, const int *m, const int *n,
                    const int *k, const real *alpha, const real *a, const int *lda, const real *b,
                    const int *ldb, const real *beta, real *c, const int *ldc) {
    gemm_shape s = {transpose_of_letter(*transpose_a),
                    transpose_of_letter(*transpose_b),
                    *m,
                    *n,
                    *k,
                    *lda,
                    *ldb,
                    *ldc};
    int fault = gemm(s, *alpha, a, b, *beta, c);
    if (fault) {
        copt_blas_report(CAPITAL "GEMM ", fault);
    }
}

void NAMED(, gemv_)(const char *transpose, const int *m, const int *n, const real *alpha,
                    const real *a, const int *lda, const real *x, const int *x_step,
                    const real *beta, real *y, const int *y_step) {
    gemv_shape s = {transpose_of_letter(*transpose), *m, *n, *lda, *x_step, *y_step};
    int fault = gemv(s, *alpha, a, x, *beta, y);
    if (fault) {
        copt_blas_report(CAPITAL "GEMV ", fault);
    }
}

/* A row-major matrix is its transpose in column-major order, and C' = B' A'. */
void NAMED(cblas_, gemm)(int layout, int transpose_a, int transpose_b, int m, int n, int k,
                         real alpha, const real *a, int lda, const real *b, int ldb, real beta,
                         real *c, int ldc) {
    int of_a = transpose_of_enum(transpose_a);
    int of_b = transpose_of_enum(transpose_b);
    int fault = 1;
    if (layout == CBLAS_COLUMN_MAJOR) {
        fault = gemm((gemm_shape){of_a, of_b, m, n, k, lda, ldb, ldc}, alpha, a, b, beta, c);
    } else if (layout == CBLAS_ROW_MAJOR) {
        fault = gemm((gemm_shape){of_b, of_a, n, m, k, ldb, lda, ldc}, alpha, b, a, beta, c);
    }
    if (fault) {
        copt_cblas_report("cblas_" LETTER "gemm", layout, fault);
    }
}

void NAMED(cblas_, gemv)(int layout, int transpose, int m, int n, real alpha, const real *a,
                         int lda, const real *x, int x_step, real beta, real *y, int y_step) {
    int flag = transpose_of_enum(transpose);
    int fault = 1;
    if (layout == CBLAS_COLUMN_MAJOR) {
        fault = gemv((gemv_shape){flag, m, n, lda, x_step, y_step}, alpha, a, x, beta, y);
    } else if (layout == CBLAS_ROW_MAJOR) {
        gemv_shape s = {flag < 0 ? flag : !flag, n, m, lda, x_step, y_step};
        fault = gemv(s, alpha, a, x, beta, y);
    }
    if (fault) {
        copt_cblas_report("cblas_" LETTER "gemv", layout, fault);
    }
}
