/* The bytes of an array, as runs with gaps between them. */
#pragma once

#include "runtime/opencl/device.h"

#include <stdbool.h>
#include <stddef.h>

enum { COPT_MAX_RANK = 8 };

typedef struct {
    size_t span; /* from the first byte to the last; 0 if the array is empty */
    size_t run;  /* bytes that lie together */
    int rank;    /* of the dimensions that leave gaps, by rising stride */
    struct {
        size_t extent, stride; /* the stride is in bytes */
        size_t reach;          /* the span of one step along it */
    } dimensions[COPT_MAX_RANK];
} copt_region;

copt_region copt_region_of(const copt_operand *operand) COPT_INNER(copt_region_of);

/* `window` stands for the bytes `from` to `to` of the array. */
typedef struct {
    const copt_region *region;
    char *array, *window;
    size_t from, to;
    bool to_array;
} copt_window;

/* Copies one way or the other, on several threads if it is much, and touches no gap. */
void copt_window_copy(const copt_window *w) COPT_INNER(copt_window_copy);
