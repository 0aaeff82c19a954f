/* Where copt's own files and its compiler are. */
#pragma once

#include "base/diag.h"

typedef struct {
    const char *templates, *runtime, *blas_specs; /* folders */
    const char *worker, *clang;                   /* programs */
    const char *relay; /* copt-mpi, which is missing if copt was built without MPI */
} toolchain;

/* Looks relative to the running program or libcopt.so, so that an installed prefix can be moved. */
bool toolchain_find(arena *a, toolchain *tools, diag *d);

/* COPT_CACHE_DIR, else copt's folder in the XDG cache, or NULL if there is no home. */
const char *default_cache_folder(arena *a);
