/* What each size does in a kernel, and the way from a wished-for shape to a valid one. */
#pragma once

#include "gen/kernel/kernel.h"

typedef enum {
    SIZE_FIXED,    /* by the rule */
    SIZE_EXTENT,   /* an ordinary length */
    SIZE_TAP,      /* a filter's length: its index is added to another in a subscript */
    SIZE_MODIFIER, /* a step, dilation or padding, or only a value: no length by itself */
    SIZE_STRIDE,   /* used only in strides */
} size_role;

typedef struct {
    const kernel *kernel;
    shape_rule rule;
    size_role roles[MAX_SIZES];
} sizing;

sizing sizing_of(const kernel *k, const shape_rule *rule);

/* Moves `s` into the rule, sets its strides `gap` above the least that keeps elements apart, and
 * changes as little else as it can to meet the requirements, size `pinned` last (-1 for none).
 * False if it finds no way. */
bool sizing_settle(const sizing *z, shape *s, int pinned, int64_t gap);
