/* What compiling and loading share of LLVM. */
#pragma once

#include "base/diag.h"

#include <llvm-c/Error.h>

/* Registers the back ends, once in a process. */
void llvm_start(void);

/* True if there is no `error`; else consumes it and fails with FAULT_INTERNAL, "cannot ACTION". */
bool llvm_succeeded(LLVMErrorRef error, const char *action, diag *d);
