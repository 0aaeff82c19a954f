/* Statements that are kept whole. In a chain of reductions over large arrays, each would otherwise
 * compute all the statements before it again. */
#pragma once

#include "tuner/reference/evaluator.h"

/* As evaluate_statement; it also notes how much of the statement was computed, and at what cost. */
void whole_count(reference *r, int number, const column *subscripts, int lanes, interval *out);

/* The statement's elements, laid out as its array is; or NULL. They are made once a reduction asks
 * for a costly statement that has all been computed before, and are valid until the next call. */
const interval *whole_find(reference *r, int number);

void whole_release(reference *r);
