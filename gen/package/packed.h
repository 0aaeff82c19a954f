/* The parts of a driver and a header for `packed` inputs.
 *
 * A packed buffer starts with 64-bit words: a key of the layout, the offset of the CPU's copy, and
 * the array's extents. The OpenCL device's copy, if the library has one, is at COPT_PACKED_START.
 * The CPU's follows, aligned to 64 bytes where the buffer lay when it was packed. */
#pragma once

#include "gen/package/checked.h"
#include "gen/package/package.h"
#include "gen/package/signature.h"

/* The parameters that NAME_pack_ARRAY_size takes and NAME_pack_ARRAY starts with. */
const char *packed_sizes(arena *a, const kernel *k, int input, list_form form);

/* Declares those two functions for each packed input. */
void packed_write_declarations(const tuned_kernel *tuned, text *out);

/* Defines them. It goes ahead of all that follow. */
void packed_write_functions(const tuned_kernel *k, text *out);

/* In a variant: refuses each buffer that is not right for the call, and moves its parameter to the
 * copy that the variant reads. `special` is the kernel at the variant's sizes. */
void packed_write_opening(const tuned_kernel *k, const kernel *special, bool on_device,
                          checked_scope *scope);

/* In a test entry: packs the call's arrays into `packedN`, where N is the input's number, and
 * later releases them. */
void packed_write_test_start(const kernel *k, text *out);
void packed_write_test_end(const kernel *k, text *out);
