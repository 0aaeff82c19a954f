/* Runs of a launch's work-groups, and how far into its arrays they reach. */
#pragma once

#include "runtime/call.h"
#include "runtime/linkage.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const copt_launch *launch;
    int64_t first, end; /* work-groups, in the first dimension */
} copt_cl_slice;

/* The most slices that a launch can be cut into: 0 if it is empty, and 1 if it has no bands. */
int64_t copt_cl_most_slices(const copt_launch *launch) COPT_INNER(copt_cl_most_slices);

/* One of `count` slices of about the same size. */
copt_cl_slice copt_cl_slice_of(const copt_launch *launch, int64_t number, int64_t count)
    COPT_INNER(copt_cl_slice_of);

/* How many of an array's `span` bytes must be on the device before the slice starts. */
size_t copt_cl_touched(const copt_cl_slice *slice, int array, size_t span)
    COPT_INNER(copt_cl_touched);

/* How many are surely final once the slice and those before it are done. */
size_t copt_cl_finished(const copt_cl_slice *slice, int array, size_t span)
    COPT_INNER(copt_cl_finished);
