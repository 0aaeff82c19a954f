/* Checks a function of one f32 argument on every bit pattern. */
#pragma once

#include "tests/maths/reference.h"
#include "tests/maths/subject.h"

/* The worst case in slice `part` (from 0) of `parts`, which together cover all 2^32 values. */
finding exhaustive_check(const subject *s, const reference *r, int part, int parts, int threads);
