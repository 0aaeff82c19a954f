/* The pipeline: from specs to a tuned library on disk. It prints nothing; progress and cancelling
 * go through the request's observer. docs/command.md describes the options. */
#pragma once

#include "libcopt/toolchain.h"
#include "tuner/schedule/summary.h"

typedef enum { EMIT_LIBRARY, EMIT_PLAN, EMIT_C, EMIT_OPENCL, EMIT_LLVM, EMIT_ASSEMBLY } emit_stage;

typedef struct {
    int count;
    const char **items;
} string_list;

typedef struct {
    string_list specs;
    const char *spec_text; /* if not NULL, the content of the one spec, which has no file */
    string_list targets;   /* with none, `native` */
    string_list template_folders;
    int setting_count;
    size_setting *settings;
    const char *name; /* of the library; NULL for the one kernel's */
    const char *output_folder;
    const char *lock_path;    /* or NULL */
    const char *depfile_path; /* or NULL */
    const char *profile_path; /* or NULL */
    const char *cache_folder; /* or NULL, to keep nothing */
    double budget;            /* seconds; negative for the default */
    int threads;              /* 0 for the default */
    bool no_tune, shared;
    bool strict;  /* take every choice from the lock, or fail; the lock is only read */
    bool explore; /* the report tries the changes that it suggests */
    bool python, fortran, blas;
    string_list blas_shapes;
    bool mpi;        /* this is one rank of an MPI job: see cluster.h */
    emit_stage emit; /* any but EMIT_LIBRARY times nothing and writes no file */
    toolchain tools;
    observer observer; /* cancelling ends the search, and the best so far is shipped */
} generate_request;

typedef struct {
    const char *dump; /* of the stage that `emit` asked for */
    int variant_count;
    variant_summary *variants;
    string_list files; /* that now hold the library */
} generate_result;

/* On failure no file has changed. */
bool generate(arena *a, const generate_request *request, generate_result *result, diag *d);
