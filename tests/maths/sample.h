/* Checks a function on edge cases and on seeded random arguments. */
#pragma once

#include "tests/maths/reference.h"
#include "tests/maths/subject.h"

#include <stdint.h>

/* The worst case among the edges and at least `count` random ones. A result that changes with the
 * width of the vector, and so with its neighbours, is an infinite error. */
finding sample_check(const subject *s, const reference *r, int64_t count);
