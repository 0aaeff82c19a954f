/* What `--depfile` tells a build tool: the files that a library was made from, in Make's syntax,
 * which Ninja, CMake and Meson read too. */
#pragma once

#include "libcopt/inputs.h"

#include <time.h>

typedef struct {
    const generate_request *request;
    const char *archive_path; /* the one target: Ninja refuses any that its rule does not declare */
    struct timespec start;    /* on the clock that dates files */
    string_list sources;      /* all but the lock, which the run itself may write */
} depfile;

/* Call it before any input is read. */
depfile depfile_begin(const generate_request *request);

/* Lists the sources, and refuses a depfile that cannot be written or would replace one of them.
 * Like depfile_date_products, it does nothing if the request names no depfile. */
bool depfile_prepare(session *s, const inputs *in, depfile *f);

/* The content of the request's depfile. NULL if it would replace one of the library's `files`. */
const char *depfile_text(arena *a, const depfile *f, const string_list *files, diag *d);

/* Dates the library's `files` after their sources: a build tool would remake for ever one that kept
 * an old date because its content is the same. If a source was edited since depfile_begin, they are
 * dated before that edit instead. */
bool depfile_date_products(const depfile *f, const string_list *files, diag *d);
