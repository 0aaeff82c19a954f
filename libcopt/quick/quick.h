/* The quick tier: compiles many specs at once, untuned, on all cores. */
#pragma once

#include "libcopt/generate.h"
#include "libcopt/quick/mill.h"

/* Gives a result to each order that it can. It uses the request's tools, threads and observer, the
 * last only on this thread. Warnings are in `a`. */
void quick_compile(arena *a, const generate_request *request, const target *t, order *orders,
                   int count);
