/* The handlers are only referred to. Defining them would, under LD_PRELOAD, displace those of the
 * system's BLAS and of hosts such as R and Octave for every other routine too. */
#include "runtime/blas/arguments.h"

#include <stdio.h>
#include <string.h>

extern void xerbla_(const char *routine, const int *position, size_t length) __attribute__((weak));
extern void cblas_xerbla(int position, const char *routine, const char *format, ...)
    __attribute__((weak));

/* While Netlib's flag is set, its handlers take the position for one in the transposed problem. */
extern int RowMajorStrg __attribute__((weak));

static void print(const char *routine, int position) {
    fprintf(stderr, " ** On entry to %s parameter number %d had an illegal value\n", routine,
            position);
}

COPT_WEAK void copt_blas_report(const char *routine, int fault) {
    if (xerbla_) {
        xerbla_(routine, &fault, strlen(routine));
    } else {
        print(routine, fault);
    }
}

static int exchange(int position, int one, int other) {
    return position == one ? other : position == other ? one : position;
}

/* Between the CBLAS positions of a row-major call and of its transpose, the flags apart. */
static int transposed(bool is_gemm, int position) {
    return is_gemm ? exchange(exchange(position, 4, 5), 9, 11) : exchange(position, 3, 4);
}

COPT_WEAK void copt_cblas_report(const char *routine, int layout, int fault) {
    bool is_gemm = strstr(routine, "gemm") != NULL;
    int position = layout == CBLAS_ROW_MAJOR || layout == CBLAS_COLUMN_MAJOR ? fault + 1 : 1;
    if (layout == CBLAS_ROW_MAJOR) {
        position = transposed(is_gemm, is_gemm ? exchange(position, 2, 3) : position);
    }
    if (cblas_xerbla) {
        cblas_xerbla(&RowMajorStrg && RowMajorStrg ? transposed(is_gemm, position) : position,
                     routine, "");
    } else {
        print(routine, position);
    }
}
