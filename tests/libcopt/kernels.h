/* What the tests of libcopt share. They link to libcopt.so, as a user does. */
#pragma once

#include "libcopt/copt.h"

#include <stdbool.h>

/* Options with a cache in the test's workspace. */
copt_options test_options(void);

/* Fails the test if the kernel holds an error, or is not of that tier. */
copt_kernel *expect_tier(copt_kernel *kernel, bool quick);

/* Y[i] = FORMULA over f32 columns a and b: int f(N, a, b, Y). It lives in the workspace. */
const char *row_spec(const char *formula);

/* The result of such a kernel at a row where a = 3 and b = 5. */
float row_result(const copt_kernel *kernel);
