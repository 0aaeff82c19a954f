/* What the tests of compiling and loading share. */
#pragma once

#include "gen/compile/compile.h"

/* Compiles `source` as a group for the named target. */
static inline bool compile_for(arena *a, const char *target_name, const char *source,
                               compile_stage stage, object *result, diag *d) {
    compile_job job = {COPT_CLANG, target_resolve(a, target_name, d), source, "test", stage};
    return compile(a, &job, result, d);
}
