/* The names that a library brings into its user's build. */
#pragma once

#include "gen/kernel/kernel.h"

/* Fails if the two kernels would define one symbol. `earlier_path` names the earlier one's spec. */
bool names_are_distinct(const kernel *earlier, const char *earlier_path, const kernel *later,
                        diag *d);

/* Warns if the library's files would hide the system's from a compiler that is given their folder.
 */
void names_warn_of_hiding(arena *a, const char *library_name, diag *d);
