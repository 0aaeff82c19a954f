/* From the public options to the pipeline's request. copt-gen comes in this way too. */
#pragma once

#include "libcopt/copt.h"
#include "libcopt/generate.h"

/* Finds the toolchain, and sets the request's cache and observer, and what else the options give
 * other than by default. `given` may be NULL, or of any version. Once the observer has been told to
 * cancel, it says so for good. */
bool options_apply(arena *a, const copt_options *given, generate_request *request, diag *d);
