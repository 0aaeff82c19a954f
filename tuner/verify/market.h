/* Matrix Market files: coordinate or array; real, integer or pattern; general, symmetric or skew.
 *
 * Whatever its form, a file becomes the whole matrix in CSR form. A coordinate file's rows keep
 * their entries in the file's order, repeated ones too; an array file's have every one that it
 * lists. */
#pragma once

#include "base/diag.h"

#include <stdint.h>

typedef struct {
    int64_t rows, columns, count;
    int64_t *row_starts;         /* one more than there are rows */
    int64_t *row_of, *column_of; /* by entry, from 0 */
    double *values;              /* by entry; 1 in a pattern */
    double *dense;               /* row-major, once market_fill_dense has made it */
} market_matrix;

/* A fault is reported at `at`, with the file's name and line. Release `m` either way. */
bool market_read(const char *path, position at, market_matrix *m, diag *d);

/* Repeated entries add up. False if the matrix is too large. */
bool market_fill_dense(market_matrix *m);
void market_release(market_matrix *m);
