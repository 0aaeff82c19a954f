/* clang's front end, run as a child process. */
#pragma once

#include "gen/compile/compile.h"

/* Unoptimised bitcode whose functions name the target's features and tuning. `next` may be NULL. */
bool clang_bitcode(arena *a, const compile_job *job, standby *next, bytes *bitcode, diag *d);

/* Optimised PTX of freestanding C, for an architecture such as "sm_90a". */
bool clang_ptx(arena *a, const char *clang, const char *card, const char *source, bytes *ptx,
               diag *d);

/* LLVM's CPU whose instructions all targets of the architecture start from. */
const char *baseline_cpu(architecture arch);
