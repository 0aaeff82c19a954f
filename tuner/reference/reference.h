/* The reference: what a kernel may give for each element, from its formulas alone.
 *
 * It is lazy. An element costs only the terms and the temporaries' elements that it needs, and
 * those are remembered within a cap on memory. */
#pragma once

#include "tuner/reference/layout.h"

typedef struct reference reference;

/* `layouts` has an entry for every array, and `data` the address of offset 0 of each input and
 * output. Outputs hold the caller's values. All of it must stay unchanged while `r` is in use. */
reference *reference_create(const kernel *k, const shape *s, const layout *layouts,
                            void *const *data);
void reference_destroy(reference *r);

/* The values that these elements of an output may hold after the call. */
void reference_evaluate(reference *r, int output, const coordinates *points, int count,
                        interval *out);

/* Whether the kernel writes every element of the output, whatever the shape and data. */
bool reference_writes_all(const reference *r, int output);

/* The elements from `start` on along one dimension. */
typedef void (*run_visitor)(void *context, const coordinates *start, int dimension, int64_t length);

/* Visits what the kernel writes of an output. False if a float's error leaves that in doubt. */
bool reference_visit_written(reference *r, int output, run_visitor visit, void *context);

/* The work done so far, in units of about a nanosecond, but the same on every host. */
double reference_work(const reference *r);
