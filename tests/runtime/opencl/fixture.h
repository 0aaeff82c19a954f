/* Work for the runtime, as a driver would give it: y = a * x + 1 on `rows` rows of `columns` ints,
 * `stride` apart, in two steps that pass a temporary, and through scratch. */
#pragma once

#include "runtime/opencl/api.h"
#include "runtime/opencl/device.h"
#include "runtime/public.h"
#include "tests/support/workspace.h"

#include <criterion/criterion.h>

/* A suite's `.init`. It opens OpenCL, so tests may then replace functions of `copt_cl`. */
void device_set_up(void);

typedef struct {
    int64_t rows, columns, stride;
    int32_t a;
    void *x, *y;
    const char *source; /* NULL for the right one */
    int64_t work_group; /* 0 for one that fits */
} affine;

int affine_run(affine work, copt_device_order order);

/* With host pointers, on the default device. */
int affine_from_host(affine work);

/* `count` ints: `first`, `first` + 1 and so on. */
int32_t *counting(int64_t count, int32_t first);

/* How many of y's elements are wrong, or of its gaps no longer count from `y_first`. */
int64_t affine_errors(affine work, const int32_t *x, const int32_t *y, int32_t y_first);

/* Makes the device deny that it shares the host's memory. */
void pretend_own_memory(void);
