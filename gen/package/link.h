/* Links an archive into a shared library. */
#pragma once

#include "base/diag.h"

typedef struct {
    const char *clang, *triple;
    const char *name; /* the NAME of libNAME.so */
    bytes archive;
    int padding; /* bytes to leave ahead of the code, which moves it within its pages */
} link_job;

bool link_shared(arena *a, const link_job *job, bytes *shared, diag *d);
