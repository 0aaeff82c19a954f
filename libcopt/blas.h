/* `--blas`: the specs of the drop-in BLAS, and the user's list of shapes for them. */
#pragma once

#include "libcopt/generate.h"

/* The request with what its options imply: the BLAS's specs and name, and the shared library. */
generate_request blas_complete(arena *a, const generate_request *request);

/* Puts each shape, such as "dgemm:row:nt:64x48x32", first among those of its kernel's spec. */
bool blas_add_shapes(arena *a, const string_list *shapes, const spec **specs, int spec_count,
                     diag *d);
