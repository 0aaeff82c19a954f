/* The rules for the symbols of a group's object: see `label` in compile.h. */
#pragma once

#include "gen/compile/compile.h"

#include <llvm-c/Types.h>

/* Before optimising: reads `copt_threaded`, and makes all but the two entries private. */
bool symbols_hide(LLVMModuleRef module, object *result, diag *d);

/* After optimising: refuses writable data, and names the entries by a hash of the code. */
bool symbols_publish(arena *a, LLVMModuleRef module, const char *label, object *result, diag *d);

/* Looks at the object itself, since the back end adds library calls of its own. */
bool symbols_check_imports(bytes code, diag *d);
