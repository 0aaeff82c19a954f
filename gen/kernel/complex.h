/* Complex arguments as users see them. In a kernel, each is a real array with a last extent of 2.
 */
#pragma once

#include "gen/kernel/kernel.h"

/* The array as it was declared: if it is complex, without its last extent, and with strides in
 * complex elements. */
array array_as_declared(arena *a, const array *x);

/* "f32", or "c64" for a complex array. */
const char *array_type_name(const array *x);

/* Of one element as it was declared. */
int array_element_bytes(const array *x);

/* Whether it is a scalar input, which goes by value. A complex one has the rank 1. */
bool is_passed_by_value(const array *x);
