/* Kernels that LLVM compiles for NVIDIA's cards, where the driver would refuse their source. */
#pragma once

#include "gen/compile/compile.h"

#include <llvm-c/Types.h>

/* If the module's string `copt_ptx_target` names an architecture, as in "sm_90a", then its string
 * `copt_opencl` is C for that, and is replaced by the PTX. Gives `copt_opencl` as the driver will
 * see it in `*source`, or NULL there if the module has none. */
bool nvptx_embed(arena *a, const char *clang, LLVMModuleRef module, const char **source, diag *d);
