/* Merges lock files. docs/shipping.md gives the rules. */
#pragma once

#include "libcopt/generate.h"

/* Merges the files into the one at `lock_path`, which takes part if it exists. Gives lines that say
 * what was done. On failure it gives NULL, and no file has changed. */
const char *merge_lock_files(arena *a, const string_list *paths, const char *lock_path, diag *d);
