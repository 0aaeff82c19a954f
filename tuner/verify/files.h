/* The files that `tune.data` names. */
#pragma once

#include "tuner/verify/market.h"
#include "tuner/verify/npy.h"

typedef struct {
    const kernel *kernel;
    npy_file *files;         /* by array; zeroed where there is none */
    market_matrix *matrices; /* by array: the first that names a file has its matrix */
} data_files;

/* Fails with FAULT_INPUT for a file that is faulty, has the wrong rank, or holds a value that its
 * array's type cannot. Close `files` either way. */
bool data_files_open(arena *a, const kernel *k, data_files *files, diag *d);
void data_files_close(data_files *files);

/* An extent that no file's array has, but a matrix gives: that which its entries' columns or rows
 * are subscripts of, or keys to. */
typedef struct {
    const expr *extent;
    int64_t length;
} implied_extent;

int data_files_imply(arena *a, const data_files *files, implied_extent **extents);

/* The first array whose file does not have its extents, or -1. Files belong together, as those of
 * a sparse matrix do, so none is used unless all fit. */
int data_files_misfit(const data_files *files, const bindings *values);

/* An element as a value of `type`. */
interval data_file_value(const npy_file *file, value_type type, int64_t offset);

/* For a spec's kernel before it is specialised: also fails for a file that differs from an extent
 * that the spec fixes, since no shape could use it. */
bool data_files_check(arena *a, const kernel *k, diag *d);

/* Differs between kernels whose `tune.data` differs, or whose files differ in size or near an end.
 * Empty if there is no such data. */
const char *data_summary(arena *a, const kernel *k);
