/* An arena for each test, and short ways to build expressions and kernels in it. */
#pragma once

#include "gen/kernel/kernel.h"

#include <criterion/criterion.h>

extern arena *a;

void set_up(void);
void tear_down(void);

#define I64(value) expr_i64(a, value)
#define OP(name, x, y) expr_binary(a, OP_##name, x, y)
#define SIZE_M expr_size(a, 0)
#define SIZE_K expr_size(a, 1)
#define INDEX_M expr_index(a, 0)
#define INDEX_K expr_index(a, 1)

/* y[m] = sum(A[m, k] * x[k] for k), which requires M * K >= 0. */
kernel *matrix_vector(void);

/* With the names of matrix_vector. */
const char *printed(const expr *e);

/* `x o x` nested 200 deep: 201 nodes, but 2^200 as a tree. */
const expr *tower(op o, const expr *seed);
