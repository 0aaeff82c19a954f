/* Names for profilers and debuggers.
 *
 * A group is compiled without knowing its kernel, so its functions have names such as `tiles`. In a
 * library they are `copt_KERNEL_SHAPE_TARGET_TEMPLATE_tiles`, after the first variant that uses the
 * object. Only the table of symbols changes: the code is what was verified. */
#pragma once

#include "gen/package/package.h"

/* A group's object or a driver of `l`, with its symbols renamed. `entry` is NULL for a driver. */
bytes labels_apply(arena *a, const library *l, bytes code, const char *entry);
