/* The elements of a recurrence, worked out step by step and kept in tables.
 *
 * Intervals forget that two earlier values err together, so in a resonant filter or a recurrent
 * network they would widen at each step until any result passed. Where a smooth recurrence reads
 * several of its own values, it is therefore run as a few *shadows*, each of which takes one end of
 * every step's own interval. The answer is their span, widened by 16 times the largest spread so
 * far. That is an estimate and no proof, but real rounding strays far less than the shadows do. */
#pragma once

#include "tuner/reference/evaluator.h"

/* An element of the recurrence that is statement `number`. While one of its own steps runs, this is
 * what memory would hold there. */
interval history_read(reference *r, int number, const coordinates *p);

void history_release(reference *r);
