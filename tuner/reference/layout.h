/* Where an array's elements lie at one shape, and their values as intervals. */
#pragma once

#include "gen/kernel/kernel.h"
#include "tuner/reference/interval.h"

/* An offset counts elements from the lowest address that the array takes. */
typedef struct {
    value_type type;
    int rank;
    int64_t extents[MAX_RANK], strides[MAX_RANK];
    int64_t origin; /* the offset of the element whose subscripts are all 0 */
    int64_t count;  /* of elements */
    int64_t span;   /* of offsets, gaps included; 0 if the array is empty */
} layout;

typedef struct {
    int64_t at[MAX_RANK];
} coordinates;

/* False if an extent is negative or a number overflows. */
bool layout_of(const array *x, const bindings *values, layout *l);
size_t layout_bytes(const layout *l);
int64_t layout_offset(const layout *l, const coordinates *p);

/* The inverse, by dividing by the strides from the largest down. False if that finds no element,
 * as in a gap. */
bool layout_point(const layout *l, int64_t offset, coordinates *p);

/* Reads `count` elements, `step` apart. */
void elements_read(value_type type, const void *data, int64_t offset, int64_t step, int count,
                   interval *out);
interval element_read(value_type type, const void *data, int64_t offset);

/* What a read outside the array gives, where its boundary word leads to no element. */
interval array_outside_value(const array *x);
