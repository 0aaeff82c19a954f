/* Objects that are linked into the caller's process, for as long as any kernel holds them. */
#pragma once

#include "gen/compile/loader.h"

typedef struct loaded_code loaded_code;

/* The caller is the first holder. */
loaded_code *code_load(const object *objects, int count, diag *d);
loaded_code *code_hold(loaded_code *code);

/* The last holder unmaps it, and releases what OpenCL built from it. NULL is allowed. */
void code_release(loaded_code *code);

/* As image_find. Only the thread that loaded the code may ask. */
image_function code_find(loaded_code *code, const char *name, diag *d);
