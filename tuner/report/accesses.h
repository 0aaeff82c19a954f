/* How a kernel's formulas move through its inputs and outputs. Each statement is looked at along
 * its *leading* index: the one in which the most bytes are contiguous, which vectors would best
 * follow. */
#pragma once

#include "gen/kernel/kernel.h"

typedef enum {
    PATTERN_CONTIGUOUS,
    PATTERN_REPEATED, /* the same element all along */
    PATTERN_PACKED,
    PATTERN_STRIDED,
    PATTERN_COMPUTED, /* by a subscript that is not linear */
    PATTERN_INDIRECT, /* by a subscript that is read from an array */
} access_pattern;

/* It stands for all of a statement's accesses to the array that have its pattern and stride. */
typedef struct {
    int array;
    const char *text; /* "X[m, k]" */
    const char *leading_index;
    bool is_write;
    access_pattern pattern;
    double stride_bytes; /* if it is strided */
} access_facts;

typedef struct {
    int count;
    access_facts *items;
    double strided_bytes;      /* of the arrays behind the strided ones */
    bool has_ranges_from_data; /* so that counts of work are guesses */
    double longest_sum;        /* the terms of the longest sum of floats; 0 if there is none */
} access_list;

access_list accesses_of(arena *a, const kernel *k, const shape *at);

/* What the array spans; 0 if that depends on a scalar input. */
double array_bytes_at(const array *x, const shape *at);
