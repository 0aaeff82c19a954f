/* The command line of copt-gen. */
#pragma once

#include "libcopt/generate.h"

typedef struct {
    generate_request request; /* but for its tools, cache and observer */
    bool merges;              /* the request's `specs` are locks, to merge into its lock */
    const char *reply;        /* the help or version, to print instead; or NULL */
} options;

/* `arguments` follow the program's name, and end in NULL. A faulty one is FAULT_USAGE. */
bool options_parse(arena *a, char *const *arguments, options *result, diag *d);
