/* How far the values that a kernel gave lie from the reference's. */
#pragma once

#include "tuner/verify/expectation.h"

/* An element's error is its distance from the middle of the interval that the reference allows, and
 * its bound is half that interval's width. The middle says nothing where a jump or a clip has cut
 * the interval, so an element is only counted if it lies on an end, or an end is 0. */
typedef struct {
    int compared;         /* elements that the reference computed */
    int exact;            /* of those, the ones that have only one right value */
    int measured;         /* and the ones that the rest describes */
    double largest_error; /* absolute */
    double largest_bound, largest_value;
    double mean_share, largest_share; /* of an element's own bound */
} output_error;

output_error error_measure(const expectation *e, const void *data);
