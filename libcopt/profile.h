/* The shapes to tune for, from a file that COPT_PROFILE wrote. docs/profile.md has the format. */
#pragma once

#include "gen/spec/spec.h"

/* Gives each spec whose kernel has calls in the file the shapes that hold most of its time, in
 * place of its own. Fails if the file is faulty, or has no call of any of them. */
bool profile_apply(arena *a, const char *path, const spec **specs, int spec_count, diag *d);
