/* What stands behind a copt_kernel. */
#pragma once

#include "gen/package/package.h"
#include "libcopt/api/code.h"
#include "libcopt/copt.h"
#include "libcopt/quick/routine.h"

typedef struct {
    const char *suffix;
    copt_address address;
} named_function;

struct copt_kernel {
    arena *arena;
    const copt_error *error;
    int parameter_count;
    copt_parameter *parameters;
    signature signatures[ENTRY_KINDS];
    int function_count;
    named_function *functions;
    loaded_code *code;
    const routine *routine; /* of a quick kernel, whose typed functions are the closures */
    ffi_closure *closures[ENTRY_KINDS];
};

/* What messages call the spec. */
#define SPEC_LABEL "spec"

/* These copy all that they keep. */
copt_kernel *handle_of_fault(const diag *d);
copt_kernel *handle_of_cancelling(void);

/* Loads the library's one kernel. NULL on a failure. */
copt_kernel *handle_of_library(const library *l, diag *d);

/* Holds on to `code`. NULL on a failure. */
copt_kernel *handle_of_batch(const batched_kernel *k, loaded_code *code, diag *d);
